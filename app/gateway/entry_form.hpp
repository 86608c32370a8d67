// How an agent's config file spells a server. The defaults are what most agents take.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace tenon::gateway {

struct EntryForm {
  /// How a command that the agent starts gets the agent's environment variables.
  enum class Variables {
    inherited,   ///< It gets them all.
    listed,      ///< It gets those whose names are under `env_vars`.
    referenced,  ///< It gets those that `env` refers to.
    withheld,    ///< It gets a fixed few, and a file can name no others.
  };

  struct Setting {
    std::string_view key;
    std::string_view value;  ///< JSON
  };

  std::string_view file;                         ///< Where the entry belongs.
  std::string_view servers_path = "mcpServers";  ///< The keys that lead to its servers, with dots between them.
  bool is_toml = false;
  bool is_in_list = false;  ///< Its servers are a list, and each has a `name`.

  std::string_view type_key = "type";
  std::string_view stdio_type;  ///< These two are empty if it needs no type.
  std::string_view http_type;
  bool has_arguments_in_command = false;
  std::string_view url_key = "url";  ///< Empty if it can only start commands.
  std::string_view headers_key = "headers";

  Variables variables = Variables::inherited;
  std::string_view reference_start;  ///< What comes before a variable's name in a reference.
  bool has_env_as_pairs = false;

  std::array<Setting, 3> settings{};  ///< Further members, for either transport.
  std::string_view add_command;       ///< Takes the server's JSON as one more argument.

  std::string reference_to(std::string_view variable) const {
    return std::string(reference_start).append(variable) + '}';
  }
};

}  // namespace tenon::gateway
