#include "config/reader.hpp"

#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "config/gateway.hpp"
#include "config/guards.hpp"
#include "config/network.hpp"
#include "config/server.hpp"
#include "config/values.hpp"
#include "config/variables.hpp"
#include "support/strings.hpp"

namespace tenon::config {
namespace {

const std::vector<Entry>& top_level_entries(const Node& root) {
  if (root.kind != Node::Kind::map && root.kind != Node::Kind::null) {
    root.where.fail("a config must be a map", "Write `key: value` lines, starting with `servers:`.");
  }
  return root.entries;
}

/// Whether a server's entry has no keys but those that restrict.
bool only_restricts(const Entry& server) {
  const auto restricts = [](const Entry& one) {
    const std::string key = ascii_lower(one.key);
    return key == "tools" || key == "sanitize" || (key == "enabled" && !as_flag(one));
  };
  return !server.value.entries.empty() &&
         std::all_of(server.value.entries.begin(), server.value.entries.end(), restricts);
}

}  // namespace

template <class Guard>
void Reader::read_guard(Guard& guard, Guard wanted, void (*read_into)(Guard&, const Entry&), const Entry& entry) {
  if (!in_project()) return read_into(guard, entry);
  read_into(wanted, entry);
  if (!tighten(guard, wanted)) ignore_loosening(entry);
}

struct Reader::Tables {
  struct PluginEntry {
    Reader& reader;
    Plugin& plugin;
  };

  static UnknownKey warn_in(Reader& reader) {
    return [&reader](const Entry&, std::string warning) { reader.config_.warnings.push_back(std::move(warning)); };
  }

  static void read_plugin_settings(PluginEntry& target, const Entry& entry) {
    if (target.reader.is_users(entry) && !as_map(entry).empty()) target.plugin.settings = to_json(entry.value);
  }

  static void read_plugins(Reader& reader, const Entry& entry) {
    match_keys(as_map(entry), {}, [&](const Entry& one, const std::string&) { reader.read_plugin(one); });
  }

  static void read_wire_name_length(Reader& reader, const Entry& entry) {
    if (as_count(entry) < 32 || as_count(entry) > 64)
      entry.value.where.fail("'max_wire_name_length' must be from 32 to 64");
    if (reader.is_users(entry)) reader.config_.limits.max_wire_name_length = as_count(entry);
  }

  static constexpr auto limits = std::to_array<Key<Reader>>({
      {"max_message_bytes", [](Reader& r, const Entry& e) { r.read_limit(r.config_.limits.max_message_bytes, e); }},
      {"max_json_depth", [](Reader& r, const Entry& e) { r.read_limit(r.config_.limits.max_json_depth, e); }},
      {"max_tools", [](Reader& r, const Entry& e) { r.read_limit(r.config_.limits.max_tools, e); }},
      {"max_pages", [](Reader& r, const Entry& e) { r.read_limit(r.config_.limits.max_pages, e); }},
      {"max_input_rounds", [](Reader& r, const Entry& e) { r.read_limit(r.config_.limits.max_input_rounds, e); }},
      {"max_instances", [](Reader& r, const Entry& e) { r.read_limit(r.config_.limits.max_instances, e); }},
      {"max_wire_name_length", read_wire_name_length},
  });

  static constexpr auto plugin = std::to_array<Key<PluginEntry>>({
      {"enabled", [](PluginEntry& p, const Entry& e) { p.reader.read_switch(p.plugin.enabled, e); }},
      {"config", read_plugin_settings},
      {"servers", [](PluginEntry& p, const Entry& e) { p.reader.read_overlays(p.plugin, e); }},
      {"tools", [](PluginEntry&, const Entry& e) { refuse_misplaced(e, "under one of the plugin's `servers`"); }},
      {"approvals", [](PluginEntry&, const Entry& e) { refuse_misplaced(e, "at the top level"); }},
      {"tls", [](PluginEntry&, const Entry& e) { refuse_misplaced(e, "under one of the plugin's `servers`"); }},
  });

  static constexpr auto top_level = std::to_array<Key<Reader>>({
      {"enabled", [](Reader& r, const Entry& e) { r.read_switch(r.config_.enabled, e); }},
      {"connection_timeout", [](Reader& r, const Entry& e) { r.read_timeout(r.timeouts_.connection, e); }},
      {"call_timeout", [](Reader& r, const Entry& e) { r.read_timeout(r.timeouts_.call, e); }},
      {"max_call_time", [](Reader& r, const Entry& e) { r.read_timeout(r.timeouts_.max_call, e); }},
      {"idle_timeout", [](Reader& r, const Entry& e) { r.read_timeout(r.timeouts_.idle, e); }},
{"limits", [](Reader& r, const Entry& e) { read_keys(as_map(e), limits, r, warn_in(r)); }},
      {"tls", [](Reader& r, const Entry& e) { r.read_shared_tls(e); }},
      {"sanitize", [](Reader& r, const Entry& e) { 
r.read_guard(r.config_.sanitize, r.config_.sanitize, read_sanitize, e);
if (r.in_project()) r.tighten_all(r.config_.sanitize);
}},
{"servers", [](Reader& r, const Entry& e) { r.read_servers(e); }},
      {"plugin_dirs", [](Reader& r, const Entry& e) { r.read_plugin_dirs(e); }},
      {"plugins", read_plugins},
      {"profiles",
       [](Reader& r, const Entry& e) {
         if (r.is_users(e)) as_map(e);
       }},
      {"trusted", [](Reader& r, const Entry& e) { r.read_trusted(e); }},
      {"tools", [](Reader&, const Entry& e) { refuse_misplaced(e, "under a server"); }},
      {"approvals", [](Reader& r, const Entry& e) { r.read_guard(r.config_.approvals, {}, read_approvals, e); }},
{"audit", [](Reader& r, const Entry& e) { r.read_audit_log(e); }},
{"gateway", [](Reader& r, const Entry& e) { if (r.is_users(e)) r.config_.gateway = {r.origin_, read_gateway(e)}; }},
{"override_builtins", [](Reader& r, const Entry& e) { if (r.is_users(e)) r.config_.override_builtins = as_flag(e); }},

  });
};

void Reader::read(const Node& root, Origin origin, bool may_trust) {
  origin_ = std::make_shared<const Origin>(std::move(origin));
  may_trust_ = may_trust;
  read_keys(top_level_entries(root), Tables::top_level, *this, Tables::warn_in(*this));
  if (!in_project()) config_.server_defaults = server_defaults();
}

void Reader::tighten_all(const Sanitize& wanted) {
  tighten(config_.server_defaults.sanitize, wanted);
  for (Server& server : config_.servers) tighten(server.sanitize, wanted);
  for (auto& [name, plugin] : config_.plugins) {
    for (auto& [own_name, server] : plugin.servers) tighten(server.sanitize, wanted);
  }
}

void Reader::read_trusted_only(const Node& root) {
  may_trust_ = true;
  for (const Entry& entry : top_level_entries(root)) {
    if (ascii_lower(entry.key) == "trusted") read_trusted(entry);
  }
}

void Reader::ignore(const Entry& entry, std::string_view reason) {
  config_.warnings.push_back(entry.where.say(fmt::format("{} is ignored: {}", shown_key(entry.key), reason)));
}

bool Reader::is_users(const Entry& entry) {
  if (in_project()) ignore(entry, "a project's file cannot set it");
  return !in_project();
}

void Reader::read_switch(bool& enabled, const Entry& entry) {
  const bool wanted = as_flag(entry);
  if (wanted && !enabled) return ignore(entry, "a project's file cannot switch on what the user's file switches off");
  enabled = wanted;
}

void Reader::read_timeout(Millis& timeout, const Entry& entry) {
  if (in_project()) return ignore(entry, "a project's file can set it only on its own servers");
  timeout = as_seconds(entry);
}

void Reader::read_limit(size_t& limit, const Entry& entry) {
  const size_t wanted = as_count(entry);
  if (in_project() && wanted > limit) return ignore(entry, "a project's file can only lower a limit");
  limit = wanted;
}

void Reader::read_shared_tls(const Entry& entry) {
  Variables variables(environment_, *origin_);
  const Tls written = read_tls(entry);
  if (is_users(entry)) config_.tls = resolve_tls(written, variables, environment_, origin_->file.parent_path());
}

void Reader::read_servers(const Entry& entry) {
  std::unordered_map<std::string, size_t> users;
  for (const Server& server : config_.servers) users.emplace(server.name.text(), users.size());

  for (const Entry& one : as_map(entry)) {
    if (in_project() && only_restricts(one)) {
      restrict_users(one, users.size());
    } else if (users.contains(one.key)) {
      ignore(one, "the user's file has a server of this name");
    } else if (Server server = read_server(one, server_defaults()); users.contains(server.name.text())) {
      ignore(one, "the user's file has a server of this name and source");
    } else {
      if (!in_project()) server.inherited_tls = config_.tls;
      if (in_project()) {
        const Sanitize wanted = std::exchange(server.sanitize, config_.sanitize);
        if (!tighten(server.sanitize, wanted)) ignore_loosening(one);
      }
      config_.servers.push_back(std::move(server));
    }
  }
}

void Reader::read_plugin(const Entry& entry) {
  require_name(entry.key, entry.where, "plugin");
  const auto [found, is_new] = config_.plugins.try_emplace(ascii_lower(entry.key), Plugin{origin_});
  Plugin& plugin = found->second;
  if (entry.value.kind != Node::Kind::map) return read_switch(plugin.enabled, entry);
  // A project that only restricts a plugin's servers has not asked for the plugin.
  const auto is_servers = [](const Entry& key) { return ascii_lower(key.key) == "servers"; };
  const bool only_servers =
      !entry.value.entries.empty() && std::all_of(entry.value.entries.begin(), entry.value.entries.end(), is_servers);
  if (in_project() && is_new && only_servers) {
    config_.plugins.erase(found);
    return;
  }
  Tables::PluginEntry target{*this, plugin};
  read_keys(entry.value.entries, Tables::plugin, target, Tables::warn_in(*this));
}

Server Reader::server_defaults() const {
  Server defaults{{}, origin_};
  defaults.timeouts = timeouts_;
  defaults.inherited_tls = config_.tls;
  defaults.sanitize = config_.sanitize;
  defaults.inherited_tls.client_cert.reset();  // the user's identity, which only the user's own servers borrow
  return defaults;
}

void Reader::ignore_loosening(const Entry& entry) {
  config_.warnings.push_back(
      entry.where.say(fmt::format("part of {} is ignored: a project's file can only restrict", shown_key(entry.key))));
}

void Reader::restrict(Server& server, const Entry& entry) {
  Server wanted;
  wanted.sanitize = server.sanitize;
  wanted = read_overlay(entry, std::move(wanted), refuse_unknown);
  server.enabled = server.enabled && wanted.enabled;
  if (!tighten(server.tools, wanted.tools) || !tighten(server.sanitize, wanted.sanitize)) ignore_loosening(entry);
}

void Reader::restrict_users(const Entry& entry, size_t users_count) {
  bool found = false;
  for (Server& server : std::span(config_.servers).first(users_count)) {
    if (server.name.server != entry.key && server.name.text() != entry.key) continue;
    restrict(server, entry);
    found = true;
  }
  if (!found) ignore(entry, "the user's file has no server of this name to restrict");
}

void Reader::read_audit_log(const Entry& entry) {
  if (!is_users(entry)) return;
  Audit& audit = config_.audit;
  read_audit(audit, entry);
  if (audit.path.empty()) entry.where.fail("'audit' needs a 'path'");
  Variables variables(environment_, *origin_);
  audit.path = environment_.resolve(variables.expand(audit.path.string()), origin_->file.parent_path());
  variables.require_all_set();
}

void Reader::read_overlays(Plugin& plugin, const Entry& entry) {
  for (const Entry& one : as_map(entry)) {
    if (in_project() && only_restricts(one)) {
      restrict(plugin.servers.try_emplace(one.key, config_.server_defaults).first->second, one);
    } else if (is_users(one)) {
      plugin.servers[one.key] = read_overlay(one, server_defaults(), Tables::warn_in(*this));
    }
  }
}

void Reader::read_plugin_dirs(const Entry& entry) {
  if (!is_users(entry)) return;
  Variables variables(environment_, *origin_);
  for (const std::string& written : as_texts(entry)) {
    config_.plugin_dirs.push_back(environment_.resolve(variables.expand(written), origin_->file.parent_path()));
  }
  for (const Variables::Use& use : variables.uses()) {
    if (use.source != Variables::Use::Source::unset) continue;
    entry.where.fail(fmt::format("'plugin_dirs' needs ${{{}}}, which is not set", use.name),
                     "Set it, or give a default as in ${NAME:-default}.");
  }
}

void Reader::read_trusted(const Entry& entry) {
  if (!may_trust_) return ignore(entry, "it counts only in " + config_.user_file.string());
  for (const std::string& fingerprint : as_texts(entry)) config_.trusted.push_back(fingerprint);
}

}  // namespace tenon::config
