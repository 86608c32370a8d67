#include "host/context.hpp"

#include "config/variables.hpp"
#include "support/strings.hpp"
#include "support/time.hpp"

namespace tenon {
namespace {

config::Config load_config(const HostOptions& options, const Environment& environment) {
  config::Config config = config::load(environment, options.config_file);
  for (config::Server& server : config.servers) {
    server.enabled = server.enabled && config.enabled && options.servers_enabled;
    if (options.timeout) {
      server.timeouts = {*options.timeout, *options.timeout, std::max(*options.timeout, server.timeouts.max_call)};
    }
  }
  return config;
}

plugin::Loader::Hooks loader_hooks(Context& context) {
  return {
      [&](const plugin::Manifest& manifest, bool may_ask, Call call) {
        context.gate.require([&] { return context.examiner.examine(manifest); }, may_ask, call);
      },
      [&](const plugin::Manifest& manifest) -> std::string {
        const auto found = context.config.plugins.find(manifest.name);
        if (found == context.config.plugins.end()) return "{}";
        config::Variables variables(context.environment, *found->second.origin);
        std::string settings = variables.expand_json(json::View(found->second.settings));
        variables.require_all_set();
        return settings;
      },
      [&](LogLevel level, std::string_view text) {
        const auto& log = context.options.handlers.log;
        if (log) log({timestamp(), {}, LogEntry::Origin::tenon, level, std::string(text)});
      },
  };
}

}  // namespace

Context::Context(HostOptions given)
    : options(std::move(given)),
      environment(options.environment ? *options.environment : Environment::of_this_process(),
                  options.working_directory),
      config(load_config(options, environment)),
      cache(environment.state_directory() / "cache", options.record),
      examiner(environment, cache),
      gate(config, environment, options),
      plugins(config, environment),
      loader(plugins, loader_hooks(*this)) {}

std::vector<std::string> Context::transports_for(const config::Server& entry, const std::string& url) const {
  if (!entry.transport.empty()) return {entry.transport};
  return plugins.transports_for(entry.command.empty() ? ascii_lower(url.substr(0, url.find(':') + 1)) : "command");
}

}  // namespace tenon
