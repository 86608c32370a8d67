#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "config/variables.hpp"

namespace tenon::config {

/// A server's entry with its variables expanded and its paths found: exactly what would run now.
struct ResolvedServer {
  /// Never fails for want of a variable or a program, so that the entry can still be shown.
  ResolvedServer(const Server& entry, const Environment& environment);

  /// What the server's plugin is opened with, as JSON.
  std::string settings() const;

  std::string command;
  std::filesystem::path program;  ///< Empty if `command` was not found.
  std::vector<std::string> args;
  Environment::Variables env;
  std::filesystem::path cwd;
  std::string url;
  Pairs headers;
  Tls tls;                    ///< Laid over the top-level block.
  std::string auth_settings;  ///< JSON
  std::vector<std::filesystem::path> roots;
  std::string extra;  ///< JSON: the settings that only the plugin knows.

  std::vector<Variables::Use> variables;
  std::optional<Error> problem;  ///< Why it can't be used.
};

/// Whether the server gets this variable of Tenon's own environment.
bool passes_to(const Server& entry, const std::string& name, std::string_view value, const Environment& environment);

}  // namespace tenon::config
