// What a Host knows about its servers and plugins.
#pragma once

#include <optional>
#include <string>
#include <tenon/endpoint.hpp>
#include <tenon/error.hpp>
#include <tenon/trust.hpp>
#include <vector>

namespace tenon {

/// A server's or a tool's switch in the panel.
enum class Switch {
  on,
  off,
  locked,  ///< Off by a config file, which the panel can't undo.
  held,    ///< A tool that has changed, until a person accepts it.
};

/// A configured server, as Host::roster lists it.
struct ServerEntry {
  std::string name;
  std::string transport;  ///< "auto" when several will be tried.
  bool enabled = true;
  Trust trust = Trust::untrusted;
  std::string origin;  ///< The file that declares it.
  std::string target;  ///< Its command or URL, as written, with secrets masked.
  std::string description;
  std::string product;               ///< Whose format that file has, such as "cursor". Empty for Tenon's own.
  std::vector<std::string> also_in;  ///< Other files that have the same server.
  Switch panel_switch = Switch::on;
};

/// Another product's config, which `imports` could name.
struct FoundConfig {
  std::string product;
  std::string file;
  size_t servers = 0;
  std::string problem;  ///< Why it can't be read.
};

/// The list of a Host's configured servers, with the warnings about them.
struct Roster {
  std::vector<ServerEntry> servers;
  std::vector<std::string> warnings;  ///< About the config, what its imports lose, plugins and stored grants.
};

/// What a server is doing now, as far as is known without asking it.
struct ServerActivity {
  std::string name;
  bool enabled = true;
  size_t connections = 0;        ///< Processes, for a command.
  std::optional<Error> failure;  ///< Of a recent attempt to reach it or list its tools, until one works.
  bool has_always_list = false;
  std::string description;
};

/// What a server says about itself.
struct ServerInfo {
  std::string transport;  ///< The one in use.
  std::string protocol_version;
  std::string implementation;  ///< JSON: {name, version, ...}
  std::string capabilities;    ///< JSON
  std::string instructions;
};

/// The outcome of connecting to one server, from Host::status.
struct ServerStatus {
  std::string name;
  std::string state;  ///< connected, disabled, untrusted, sign-in-needed or failed
  size_t tools = 0;
  size_t resources = 0;
  std::optional<Error> error;
  size_t tokens = 0;  ///< Roughly what the definitions of its tools cost a model.
};

/// One line of a server's log.
struct LogEntry {
  enum class Origin {
    tenon,   ///< Tenon or a plugin, about the server
    server,  ///< The server's stderr, or a log message of its own
  };

  std::string time;    ///< RFC 3339
  std::string server;  ///< Empty when no one server is concerned.
  Origin origin = Origin::tenon;
  LogLevel level = LogLevel::info;
  std::string text;  ///< Secrets are masked; terminal escapes are not removed.
};

/// "debug", "info", "warning", "error" or "stderr".
TENON_API std::string_view to_string(LogLevel level);

/// A plugin, as Host::plugins lists it.
struct PluginEntry {
  std::string name;
  std::string version;
  std::string description;
  std::string directory;
  std::string state;                  ///< broken, disabled, untrusted or enabled
  bool shipped = false;               ///< It came with Tenon.
  std::vector<std::string> provides;  ///< Such as "transport:stdio".
  std::string problem;                ///< Why it is broken.
  std::vector<std::string> servers;   ///< Those that it brings, as `plugin:server`.
  std::vector<std::string> skills;
  std::vector<std::string> warnings;  ///< About the parts of it that are skipped.
  std::string data_directory;         ///< Its PLUGIN_DATA, which may not exist yet.
};

/// A step of Host::check_plugin. Each is reported as begun and then with its outcome, so that a crash can be placed.
struct CheckStep {
  enum class Outcome {
    begun,
    passed,
    refused,  ///< Cleanly, as a plugin may when it is given no settings.
    failed,
  };

  std::string name;
  Outcome outcome = Outcome::begun;
  std::string detail;
};

}  // namespace tenon
