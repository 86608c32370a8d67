// What sets other products' config files apart, as data. The keys of their servers are one table, in entry.cpp.
#pragma once

#include <filesystem>
#include <span>

#include "base/environment.hpp"
#include "config/node.hpp"
#include "config/source.hpp"
#include "config/variables.hpp"

namespace tenon::config {

/// The ways to write a variable.
struct Syntax {
  bool braced = false;     ///< ${V} and ${V:-default}
  bool bare = false;       ///< $V
  bool editor = false;     ///< ${env:V}, ${input:id}, ${file:path}, ${workspaceFolder} and the like
  bool no_dollar = false;  ///< {env:V} and {file:path}
};

/// What a server's `timeout` means.
enum class TimeoutKey { unknown, call_seconds, call_milliseconds, whole_call_milliseconds, start_milliseconds };

/// Where a server with no `cwd` starts.
enum class StartFolder { project, beside_file, unspecified };

/// A variable that moves the user's files.
struct Relocation {
  std::string_view variable;
  std::string_view replaced;  ///< The start of a place, which its value stands for. Empty: the home folder.
};

/// While this file exists, Claude Code loads no other file's servers.
inline constexpr std::string_view claude_managed_servers = "/etc/claude-code/managed-mcp.json";

struct Dialect {
  using Words = std::vector<std::string_view>;

  std::string_view name;       ///< For `imports`.
  Words user_files;            ///< From the home folder, after `%/` from $XDG_CONFIG_HOME, or from a `$VARIABLE`.
  Words project_files;         ///< From the project's root.
  Words name_hints;            ///< What a copy's name is likely to hold, as loose_key() has it.
  Words server_paths;          ///< Where the servers are. The first that exists counts.
  Words telltales;             ///< Keys that few others have: a server's, or after `/` the file's.
  bool lists_servers = false;  ///< In an array, each with a `name`.
  Syntax syntax;
  bool inherits_env = false;
  TimeoutKey timeout = TimeoutKey::unknown;
  std::string_view untyped_url;  ///< Its transport. Empty: Tenon finds out.
  StartFolder start_folder = StartFolder::project;
  UnsetVariables unset;
  bool withholds_secrets = false;       ///< From the environment that it passes on.
  std::vector<Relocation> relocations;  ///< The first that is set and fits counts.
  std::string_view only_file_variable;  ///< It names a file that replaces all others.
  Words user_rule_files;                ///< These two restrict servers that other files may declare.
  Words project_rule_files;
  std::string_view before_server;  ///< A tool's name in its rules is this, the server, `after_server` and the tool.
  std::string_view after_server = "_";
};

std::span<const Dialect> all_dialects();

/// In any spelling. Null if there is none.
const Dialect* dialect_named(std::string_view name);

/// For a file with `mcpServers` that could be anyone's.
const Dialect& common_dialect();

struct Recognition {
  const Dialect* dialect = nullptr;  ///< Null: the file is in Tenon's own format.
  bool is_guess = false;             ///< Its path did not say.
};

Recognition recognise(const std::filesystem::path& file, const Node& root);

/// Nothing if the file does not exist. Another product's JSON is read as that product reads it.
/// With no `dialect`, the file has to say whose it is.
std::optional<Node> read_tree(const Environment& environment, const std::filesystem::path& file, Accept accept,
                              const Dialect* dialect = nullptr);

/// The map or list of servers. Null if the file has none.
const Node* servers_in(const Node& root, const Dialect& dialect);

}  // namespace tenon::config
