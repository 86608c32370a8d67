#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tenon::plugin {

/// A plugin's plugin.json: Agent Plugins 1.0, with native code declared under `dev.tenon`.
struct Manifest {
  std::filesystem::path directory;  ///< With links followed.
  bool shipped = false;
  std::string name;
  std::string version;
  std::string description;

  bool native = false;
  std::filesystem::path library;          ///< For this platform.
  std::vector<std::string> provides;      ///< Each as `kind:name`.
  std::vector<std::string> needs;         ///< Service ids.
  std::vector<std::string> settings;      ///< Its own keys in a server's entry.
  std::vector<std::string> default_for;   ///< "command", or a URL scheme with its colon.
  std::vector<std::string> fallback_for;  ///< The same, for a second try.
  std::string exact_tool_prefix;          ///< Its sources' tools that start so have no other name for a model.

  std::string declared_sources;  ///< JSON: entries by name, as under `servers:` in a config.

  std::string problem;  ///< Why the plugin can't be used, if it can't.
  std::vector<std::string> warnings;
};

/// Such as "linux-x86_64" or "windows-x86_64".
std::string this_platform();

/// Runs none of the plugin's code, and reports a fault in `problem`.
Manifest read_manifest(const std::filesystem::path& directory, const std::string& platform = this_platform());

/// The same, for a caller that already knows `resolved`, which is `directory` with links followed.
Manifest read_resolved_manifest(const std::filesystem::path& directory, std::filesystem::path resolved,
                                const std::string& platform = this_platform());

}  // namespace tenon::plugin
