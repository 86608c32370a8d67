// What sets other products' config files apart, as data. The keys of their servers are one table, in entry.cpp.
#pragma once

#include <filesystem>
#include <span>

#include "config/node.hpp"
#include "support/environment.hpp"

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

struct Dialect {
  using Words = std::vector<std::string_view>;

  std::string_view name;       ///< For `imports`.
  Words user_files;            ///< From the home folder, or after `%/` from $XDG_CONFIG_HOME.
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

std::vector<std::filesystem::path> user_files_of(const Dialect& dialect, const Environment& environment);

/// The project that a file belongs to, if it lies where the product keeps a project's. A home folder is none.
std::optional<std::filesystem::path> project_of(const std::filesystem::path& file, const Dialect& dialect,
                                                const Environment& environment);

/// The map or list of servers. Null if the file has none.
const Node* servers_in(const Node& root, const Dialect& dialect);

}  // namespace tenon::config
