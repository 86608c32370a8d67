// The typed model of the config. Texts keep their `${...}` until a server is used.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tenon/bridge.hpp>
#include <tenon/call.hpp>
#include <tenon/catalog.hpp>
#include <tenon/guards.hpp>
#include <tenon/model.hpp>
#include <tenon/roster.hpp>
#include <tenon/settings.hpp>
#include <vector>

#include "base/environment.hpp"
#include "base/limits.hpp"

namespace tenon::config {

/// What becomes of a variable of the environment that is not set and has no default.
enum class Unset { is_an_error, is_empty, stays_as_text };

/// The same, for each part of an entry. Products differ in this.
struct UnsetVariables {
  Unset in_arguments = Unset::is_an_error;  ///< And in a URL.
  Unset in_env = Unset::is_an_error;
  Unset in_headers = Unset::is_an_error;
  bool omits_header = false;  ///< One that is nothing but such a variable.
};

/// A file that declares things, and how far it is believed.
struct Origin {
  enum class Owner { user, project, bundle };

  std::filesystem::path file;  ///< Absolute. Relative paths and `.env` start at its folder.
  Owner owner = Owner::user;
  bool screens_urls = false;  ///< False only for the user's own file, outside the repository.
  std::string product;        ///< Whose format it has. Empty for Tenon's own.
  bool is_imported = false;
  bool is_private = false;  ///< A project imports it, but it is the user's, and so are any secrets in it.
  UnsetVariables unset;
  bool starts_servers_in_project = true;  ///< Its product would, for an entry with no `cwd`.

  bool is_panel() const { return product == "panel"; }
  bool is_written_by_user() const { return owner == Owner::user || is_private; }
};

struct Timeouts {
  Millis connection = std::chrono::seconds(30);
  Millis call = std::chrono::seconds(120);  ///< Without progress.
  Millis max_call = std::chrono::hours(1);
  Millis idle = std::chrono::minutes(10);  ///< Until a Host that is kept tidy stops the server.
};

/// What is not set falls back on the top-level block.
struct Tls {
  std::optional<bool> verify;
  std::optional<std::vector<std::string>> extra_ca_certs;
  std::optional<std::string> client_cert;
  std::optional<std::string> client_key;
};

struct Auth {
  std::string scheme;           ///< Empty if the entry has no `auth`.
  std::string settings = "{}";  ///< JSON
  /// The `callback_` settings that follow from the product whose file it is. They are no part of a fingerprint.
  std::vector<std::string> implied_callback;

  bool names_a_provider() const { return !scheme.empty() && scheme != "none"; }
};

/// Globs that choose among a server's tools, resources or prompts.
struct Filter {
  std::vector<std::vector<std::string>> allow;  ///< One list from each file that has one. A name must pass each.
  std::vector<std::string> deny;

  bool empty() const { return allow.empty() && deny.empty(); }
};

struct ToolRules : Filter {
  bool trust_hints = true;
  bool hold_changes = false;
  std::set<std::string> derived;       ///< Globs that follow from a product's rules, and so need match no tool.
  std::set<std::string> switched_off;  ///< In the panel.
};

struct Approvals {
  std::optional<ActionPolicy> actions;
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  std::vector<std::string> ask;                 ///< From imported products' rules.
  ActionPolicy at_least = ActionPolicy::allow;  ///< What a project asks for.
};

struct Sanitize {
  size_t max_bytes = 51'200;
  size_t max_binary_bytes = size_t{5} << 20U;
  bool envelope = true;

  bool operator==(const Sanitize&) const = default;
};

struct Audit {
  std::filesystem::path path;  ///< Empty: there is no log.
  bool arguments = false;
  size_t max_bytes = size_t{64} << 20U;
  size_t keep = 10;  ///< Rotated files.
};

/// A key of a server's entry that core does not know. The server's plugin may.
struct ExtraSetting {
  std::string name;
  std::string value;    ///< JSON
  std::string warning;  ///< What to report if the plugin does not know it either.
  /// `resources` and `prompts` are filters, unless the server's plugin has a setting of that name.
  std::optional<Filter> as_filter;
  std::optional<Error> fault_as_filter;
};

/// The plugin that a server came with. Such a server's command, arguments, folder and URL are literal.
struct Package {
  std::filesystem::path root;
  std::filesystem::path data;
  Pairs env;  ///< These two are literal too. The user's are laid over them.
  Pairs headers;
};

/// What a user adds to, and takes from, the variables that Gemini CLI keeps from servers. Names are in lower case.
struct WithheldVariables {
  std::set<std::string> allowed;
  std::set<std::string> blocked;
};

struct Server {
  SourceName name;
  std::shared_ptr<const Origin> origin;
  std::optional<Package> package;
  std::shared_ptr<const Origin> settings_origin;  ///< With a package: the user's file, which may add settings.
  std::string source;                             ///< The kind of ToolSource. Empty for an MCP server.
  bool offers_skills = false;                     ///< It stands for its package's skills, and is no server.
  bool enabled = true;
  Switch panel_switch = Switch::on;
  bool per_client = false;
  bool keep_alive = false;
  std::string description;
  std::string transport;  ///< Empty: the plugins' manifests decide, by `command` or the URL's scheme.
  std::string protocol;   ///< Empty: probe.
  Timeouts timeouts;      ///< With the top-level values laid under the server's own.

  std::string command;
  std::vector<std::string> args;
  Pairs env;
  std::string env_file;
  std::vector<std::string> pass_env;
  bool inherit_env = false;
  std::optional<WithheldVariables> withheld;  ///< If set, it inherits no secrets.
  std::string cwd;                            ///< Empty: the project's root for a project's server, else home.
  std::vector<std::string> data_args;

  std::string url;
  Pairs headers;
  Auth auth;
  Tls tls;
  Tls inherited_tls;  ///< The top-level block, resolved.
  /// If set, it may reach no private address but at these origins.
  std::optional<std::vector<std::string>> private_origins;

  std::vector<std::string> roots;
  bool takes_remote_roots = false;  ///< `roots: client`
  ToolRules tools;
  Filter resources;  ///< Over URIs.
  Filter prompts;
  std::vector<std::string> always_list;  ///< Globs
  Sanitize sanitize;                     ///< With the top-level values laid under the server's own.

  std::vector<ExtraSetting> extra;
  /// Other files that have the same server, each with its name there.
  std::vector<std::pair<std::shared_ptr<const Origin>, std::string>> also_in;

  /// Where its variables and relative paths are looked up.
  const Origin& home() const { return settings_origin ? *settings_origin : *origin; }
};

struct Plugin {
  std::shared_ptr<const Origin> origin;  ///< Of `settings`.
  bool enabled = true;
  std::string settings = "{}";            ///< Its `config`, as JSON.
  std::map<std::string, Server> servers;  ///< What to lay over its own servers.
};

struct Gateway {
  std::shared_ptr<const Origin> origin;  ///< Null if there is no such block.
  GatewaySettings written;
};

struct Model {
  ModelSettings settings;
  Server address;  ///< As a server, so that it has a server's variables, secrets, TLS and trust.
  std::string api_key;
};

/// What the user's `profiles` say beyond that one file.
struct Profiles {
  std::vector<std::string> names;
  std::vector<std::string> servers;          ///< All that any of them declares.
  std::vector<std::string> removed_servers;  ///< Those that the one in use sets to null.
};

struct Config {
  std::string profile;
  Profiles profiles;
  bool enabled = true;
  bool override_builtins = false;
  Approvals approvals;
  Sanitize sanitize;
  Audit audit;
  Limits limits;
  Gateway gateway;
  std::optional<Model> model;
  Tls tls;                      ///< Resolved.
  std::vector<Server> servers;  ///< The user's first, each file's in the order written.
  Server server_defaults;       ///< What a bundled server gets from the top-level keys.
  std::vector<std::filesystem::path> plugin_dirs;
  std::map<std::string, Plugin> plugins;
  std::vector<std::string> trusted;
  std::set<std::string> servers_off;  ///< These two are the panel's switches.
  std::map<std::string, std::set<std::string>> tools_off;

  std::filesystem::path user_file;            ///< Where `trusted:` belongs, whether or not it exists.
  std::vector<std::filesystem::path> files;   ///< Those that were read.
  std::vector<std::filesystem::path> sought;  ///< Those too that would be read if they were there.
  std::vector<std::string> warnings;          ///< Each starts with `file:line:column: `.
  /// The same, for what other products' files hold by right. Their owner can't mend it, so it is told only on request.
  std::vector<std::string> notes;
  std::map<std::string, std::string> input_labels;  ///< How to ask for each `${input:ID}`.
};

}  // namespace tenon::config
