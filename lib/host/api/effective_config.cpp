// The Host's config, written out again.
#include "base/secrets.hpp"
#include "base/strings.hpp"
#include "config/resolved_server.hpp"
#include "host/api/state.hpp"
#include "imports/importer.hpp"
#include "os/path.hpp"

namespace tenon {
namespace {

/// Leaves out what is empty or as usual, as a person would.
class Settings : public json::Object {
 public:
  template <class Value>
  Settings& unless(const Value& usual, std::string_view name, const Value& value) {
    if constexpr (std::is_same_v<Value, Millis>) {
      add_if(value != usual, name, std::chrono::duration<double>(value).count());
    } else {
      add_if(value != usual, name, value);
    }
    return *this;
  }

  template <class Value>
  Settings& any(std::string_view name, const Value& value) {
    add_if(!value.empty(), name, value);
    return *this;
  }
};

std::string masked_value(std::string_view name, std::string_view value) {
  return masked(value, secrets_in(name, value));
}

json::Object masked_pairs(const Pairs& pairs) {
  json::Object object;
  for (const auto& [name, value] : pairs) object.add(name, masked_value(name, value));
  return object;
}

std::string masked_json(std::string_view name, json::View value) {
  if (value.is_string()) return json::quote(masked_value(name, value.text()));
  if (value.is_number() && names_a_secret(name)) return json::quote(secret_mask);
  json::Object object;
  json::Array array;
  for (const auto& [key, member] : value.members()) {
    const std::string text = masked_json(key, member);
    object.add(key, json::View(text));
  }
  for (const json::View item : value.items()) {
    const std::string text = masked_json(name, item);
    array.add(json::View(text));
  }
  if (value.is_object()) return object.take();
  return value.is_array() ? array.take() : std::string(value.raw());
}

/// So that the result means the same in another folder.
struct AbsolutePaths {
  std::string operator()(const std::string& path) const {
    return path.empty() || path.starts_with('~') || path.starts_with("${")
               ? path
               : os::to_utf8((folder / os::to_path(path)).lexically_normal());
  }
  std::vector<std::string> operator()(std::vector<std::string> paths) const {
    for (std::string& path : paths) path = (*this)(path);
    return paths;
  }

  std::filesystem::path folder;
};

Settings tls_settings(const config::Tls& tls, const AbsolutePaths& absolute) {
  Settings out;
  if (tls.verify) out.add("verify", *tls.verify);
  if (tls.extra_ca_certs) out.add("extra_ca_certs", absolute(*tls.extra_ca_certs));
  if (tls.client_cert) out.add("client_cert", absolute(*tls.client_cert));
  if (tls.client_key) out.add("client_key", absolute(*tls.client_key));
  return out;
}

void add_extra_settings(Settings& out, const config::Server& entry) {
  for (const config::ExtraSetting& setting : entry.extra) {
    const std::string value = masked_json(setting.name, json::View(setting.value));
    out.add(setting.name, json::View(value));
  }
}

Settings sanitize_settings(const config::Sanitize& own, const config::Sanitize& usual) {
  return Settings()
      .unless(usual.max_bytes, "max_bytes", own.max_bytes)
      .unless(usual.max_binary_bytes, "max_binary_bytes", own.max_binary_bytes)
      .unless(usual.envelope, "envelope", own.envelope);
}

void add_timeouts(Settings& out, const config::Timeouts& own, const config::Timeouts& usual) {
  out.unless(usual.connection, "connection_timeout", own.connection)
      .unless(usual.call, "call_timeout", own.call)
      .unless(usual.max_call, "max_call_time", own.max_call)
      .unless(usual.idle, "idle_timeout", own.idle);
}

Settings filter_settings(const config::Filter& rules) {
  Settings out;
  if (rules.allow.size() == 1) out.add("allow", rules.allow.front());
  if (rules.allow.size() > 1) out.add("allow", rules.allow);
  return out.any("deny", rules.deny);
}

Settings tool_settings(const config::ToolRules& rules) {
  return filter_settings(rules)
      .unless(true, "trust_hints", rules.trust_hints)
      .unless(false, "hold_changes", rules.hold_changes);
}

void add_auth(Settings& out, const config::Auth& auth, const AbsolutePaths& absolute) {
  const std::string settings = masked_json("", json::View(auth.settings));
  Settings whole;
  whole.add("scheme", auth.scheme);
  for (const auto& [name, value] : json::View(settings).members())
    name.ends_with("_file") ? whole.add(name, absolute(value.text())) : whole.add(name, value);
  settings == "{}" ? out.any("auth", auth.scheme) : out.any("auth", whole);
}

Settings server_settings(const config::Server& entry, const config::Server& usual) {
  const AbsolutePaths absolute{entry.origin ? entry.origin->file.parent_path() : ""};
  std::vector<std::string> args;
  for (size_t index = 0; index < entry.args.size(); ++index)
    args.push_back(masked(entry.args[index], secrets_in_argument(entry.args, index)));
  const bool runs_in_project = !entry.command.empty() && entry.origin->owner == config::Origin::Owner::project;

  Settings out;
  out.any("description", entry.description).unless(true, "enabled", entry.enabled).any("source", entry.source);
  out.any("command", entry.command.find('/') == std::string::npos ? entry.command : absolute(entry.command))
      .any("args", args);
  out.any("cwd", entry.cwd.empty() && runs_in_project ? os::to_utf8(absolute.folder) : absolute(entry.cwd));
  out.any("env", masked_pairs(entry.env)).any("env_file", absolute(entry.env_file)).any("pass_env", entry.pass_env);
  out.unless(false, "inherit_env", entry.inherit_env).any("data_args", entry.data_args);
  out.any("url", masked_value("", entry.url))
      .any("transport", entry.transport)
      .any("headers", masked_pairs(entry.headers));
  add_auth(out, entry.auth, absolute);
  out.any("tls", tls_settings(entry.tls, absolute)).any("protocol", entry.protocol).any("roots", absolute(entry.roots));
  out.add_if(entry.takes_remote_roots, "roots", "client");
  add_timeouts(out, entry.timeouts, usual.timeouts);
  out.unless(false, "keep_alive", entry.keep_alive).unless(false, "per_client", entry.per_client);
  out.any("tools", tool_settings(entry.tools)).any("always_list", entry.always_list);
  out.any("resources", filter_settings(entry.resources)).any("prompts", filter_settings(entry.prompts));
  out.any("sanitize", sanitize_settings(entry.sanitize, usual.sanitize));
  add_extra_settings(out, entry);
  return out;
}

/// Tenon's own format can't say "all but secrets", so a copy names those that the server gets now.
config::Server naming_its_variables(config::Server entry, const Environment& environment) {
  if (!entry.withheld || !entry.inherit_env) return entry;
  std::vector<std::string> names = entry.pass_env;
  for (const auto& [name, value] : environment.variables()) {
    if (config::passes_to(entry, name, value, environment) && !config::passes_to({}, name, value, environment) &&
        !contains(names, name))
      names.push_back(name);
  }
  entry.pass_env = std::move(names);
  entry.inherit_env = false;
  return entry;
}

Settings approval_settings(const config::Approvals& approvals) {
  constexpr std::array<std::string_view, 3> names{"allow", "ask", "deny"};
  const ActionPolicy actions = std::max(approvals.actions.value_or(ActionPolicy::allow), approvals.at_least);
  Settings out;
  out.add_if(approvals.actions || actions != ActionPolicy::allow, "actions", names.at(static_cast<size_t>(actions)));
  return out.any("allow", approvals.allow).any("ask", approvals.ask).any("deny", approvals.deny);
}

Settings audit_settings(const config::Audit& own) {
  const config::Audit usual;
  return Settings()
      .any("path", os::to_utf8(own.path))
      .unless(usual.arguments, "arguments", own.arguments)
      .unless(usual.max_bytes, "max_bytes", own.max_bytes)
      .unless(usual.keep, "keep", own.keep);
}

Settings limit_settings(const Limits& own) {
  const Limits usual;
  return Settings()
      .unless(usual.max_message_bytes, "max_message_bytes", own.max_message_bytes)
      .unless(usual.max_json_depth, "max_json_depth", own.max_json_depth)
      .unless(usual.max_tools, "max_tools", own.max_tools)
      .unless(usual.max_pages, "max_pages", own.max_pages)
      .unless(usual.max_input_rounds, "max_input_rounds", own.max_input_rounds)
      .unless(usual.max_instances, "max_instances", own.max_instances)
      .unless(usual.max_wire_name_length, "max_wire_name_length", own.max_wire_name_length);
}

Settings gateway_block(const config::Gateway& gateway) {
  const GatewaySettings usual;
  const GatewaySettings& own = gateway.written;
  const AbsolutePaths absolute{gateway.origin ? gateway.origin->file.parent_path() : ""};
  return Settings()
      .any("public_url", own.public_url)
      .any("allowed_hosts", own.allowed_hosts)
      .any("allowed_origins", own.allowed_origins)
      .any("private_origins", own.private_origins)
      .any("trusted_proxies", own.trusted_proxies)
      .unless(false, "panel_commands", own.panel_commands)
      .any("tls",
           Settings().any("cert", absolute(os::to_utf8(own.tls_cert))).any("key", absolute(os::to_utf8(own.tls_key))))
      .any("state_key", masked_value("state_key", own.state_key))
      .unless(usual.max_body_bytes, "max_body_bytes", own.max_body_bytes)
      .unless(usual.max_connections, "max_connections", own.max_connections)
      .unless(usual.max_sessions, "max_sessions", own.max_sessions)
      .unless(usual.idle_connection_timeout, "idle_connection_timeout", own.idle_connection_timeout)
      .unless(usual.io_timeout, "io_timeout", own.io_timeout)
      .unless(usual.session_timeout, "session_timeout", own.session_timeout)
      .unless(usual.input_timeout, "input_timeout", own.input_timeout)
      .unless(usual.list_wait, "list_wait", own.list_wait)
      .unless(usual.drain_timeout, "drain_timeout", own.drain_timeout);
}

Settings model_block(const config::Model& model) {
  const ModelSettings usual;
  const ModelSettings& own = model.settings;
  Settings out;
  out.add("type", own.provider == Provider::openai ? "openai" : "anthropic").add("model", own.model);
  out.any("base_url", masked_value("", model.address.url)).any("api_key", masked_value("api_key", model.api_key));
  if (own.temperature) out.add("temperature", *own.temperature);
  add_extra_settings(out, model.address);
  return out.any("headers", masked_pairs(model.address.headers))
      .unless(usual.max_tokens, "max_tokens", own.max_tokens)
      .unless(usual.max_steps, "max_steps", own.max_steps)
      .unless(usual.max_tools, "max_tools", own.max_tools)
      .unless(usual.timeout, "timeout", own.timeout);
}

Settings plugin_block(const config::Config& config) {
  Settings all;
  for (const auto& [name, plugin] : config.plugins) {
    const std::string settings = masked_json("", json::View(plugin.settings));
    Settings servers;
    for (const auto& [server, overlay] : plugin.servers)
      servers.add(server, server_settings(overlay, config.server_defaults));
    Settings one;
    one.add("enabled", plugin.enabled).add_if(settings != "{}", "config", json::View(settings));
    all.add(name, one.any("servers", servers));
  }
  return all;
}

}  // namespace

std::string Host::effective_config() const {
  const config::Config& config = state_->context.config;
  Settings servers;
  for (const config::Server& entry : config.servers) {
    servers.add(entry.name.server,
                server_settings(naming_its_variables(entry, state_->context.environment), config.server_defaults));
  }

  Settings out;
  out.unless(true, "enabled", config.enabled).unless(false, "override_builtins", config.override_builtins);
  add_timeouts(out, config.server_defaults.timeouts, {});
  out.any("tls", tls_settings(config.tls, {})).add("servers", servers);
  out.any("approvals", approval_settings(config.approvals)).any("sanitize", sanitize_settings(config.sanitize, {}));
  out.any("audit", audit_settings(config.audit)).any("limits", limit_settings(config.limits));
  std::vector<std::string> plugin_dirs;
  for (const os::Path& folder : config.plugin_dirs) plugin_dirs.push_back(os::to_utf8(folder));
  out.any("plugin_dirs", plugin_dirs);
  out.any("plugins", plugin_block(config)).any("gateway", gateway_block(config.gateway)).any("trusted", config.trusted);
  if (config.model) out.add("llm", model_block(*config.model));
  return out.take();
}

std::vector<FoundConfig> Host::other_configs() const { return config::find_other_configs(state_->context.environment); }

}  // namespace tenon
