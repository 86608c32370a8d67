#pragma once

#include <string>
#include <vector>

#include "bundles/skills.hpp"
#include "config/config.hpp"
#include "plugin/manifest.hpp"

namespace tenon::plugin {

/// A Bundle holds what a plugin brings besides code: servers and skills. A faulty part is skipped with a warning, and
/// the others still load.
struct Bundle {
  /// `data_root` holds each plugin's PLUGIN_DATA folder.
  Bundle(const Manifest& manifest, const std::filesystem::path& data_root);

  std::vector<config::Server> servers;  ///< Those of mcp.json, then the sources that the manifest declares.
  std::vector<Skill> skills;
  std::vector<std::string> warnings;
};

}  // namespace tenon::plugin
