#include "host/setup/context.hpp"

#include "base/strings.hpp"
#include "base/time.hpp"
#include "config/variables.hpp"
#include "host/setup/load_config.hpp"

namespace tenon {
namespace {

uint64_t next_generation() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

Environment environment_of(const Context& context) {
  const HostOptions& options = context.options;
  Environment environment(options.environment ? *options.environment : Environment::of_this_process(),
                          options.working_directory);
  environment.find_secret = [&](const std::string& name) { return context.vault.secret(name); };
  return environment;
}

plugin::Directory::Switches plugin_switches(const config::Config& config) {
  plugin::Directory::Switches switches;
  for (const auto& [name, plugin] : config.plugins) switches.emplace(name, plugin.enabled);
  return switches;
}

plugin::Loader::Hooks loader_hooks(Context& context) {
  return {
      [&](const plugin::Manifest& manifest, Call call) {
        context.gate.require([&] { return context.fingerprinter.examine(manifest); }, call);
      },
      [&](const plugin::Manifest& manifest) -> std::string {
        const auto found = context.config.plugins.find(manifest.name);
        if (found == context.config.plugins.end()) return "{}";
        config::Variables variables(context.environment, *found->second.origin);
        std::string settings = variables.expand_json(json::View(found->second.settings));
        variables.require_all_set();
        return settings;
      },
      [&](const std::string& id) { return context.services.find(id); },
      [&](LogLevel level, std::string_view text) { context.log(level, text); },
  };
}

}  // namespace

Context::Context(HostOptions given, const Context* earlier)
    : generation(next_generation()),
      options(std::move(given)),
      environment(environment_of(*this)),
      vault(environment, options.record),
      services(options, environment),
      config(config::load(environment, options.config_file, options.profile)),
      sign_ins(vault, config, environment, earlier ? &earlier->sign_ins : nullptr),
      cache(environment.state_directory() / "cache", options.record),
      fingerprinter(environment, cache),
      overflows(earlier ? earlier->overflows
                        : std::make_shared<guard::OverflowStore>(
                              options.overflow_on_disk ? environment.state_directory() / "overflow" : "")),
      audit(config),
      gate(config, environment, options, audit),
      plugins(environment.data_directory(), config.plugin_dirs, plugin_switches(config)),
      entries(config, plugins, options),
      loader(plugins, loader_hooks(*this)) {}

std::string_view Context::exact_tool_prefix(const config::Server& entry) const {
  if (entry.source.empty()) return {};
  try {
    return plugins.provider_of("source", entry.source).exact_tool_prefix;
  } catch (const Error&) {
    return {};  // connecting says what is wrong
  }
}

std::vector<std::string> Context::transports_for(const config::Server& entry, const std::string& url) const {
  if (!entry.transport.empty()) return {entry.transport};
  return plugins.defaults_for("transport",
                              entry.command.empty() ? ascii_lower(url.substr(0, url.find(':') + 1)) : "command");
}

Error no_transport_for(const config::Server& entry) {
  return Error(Status::invalid,
               entry.command.empty() ? "no installed transport handles this kind of URL"
                                     : "no installed transport starts commands",
               "A `url` starts with https:// or http://. For another kind, name its `transport`; see `tenon plugins "
               "list`.")
      .at(Stage::config);
}

void Context::log(LogLevel level, std::string_view text) const {
  if (options.handlers.log) options.handlers.log({timestamp(), {}, LogEntry::Origin::tenon, level, std::string(text)});
}

}  // namespace tenon
