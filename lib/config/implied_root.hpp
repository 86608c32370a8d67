// The MCP root that an imported Playwright server gets by default. Playwright's tools resolve relative paths in its
// first root, or without one in the folder that it started in. Giving it a root moves those paths to the project, while
// it still starts in the home folder, where no project can supply its code.
#pragma once

#include <filesystem>

#include "base/environment.hpp"
#include "config/config.hpp"

namespace tenon::config {

/// Whether this is an imported Playwright that starts at home, though its product would start it in the project.
/// Other servers get no such root, since many let a root replace the folders in their arguments.
bool has_implied_root(const Server& entry);

/// The working directory, or the home folder if the working directory lies above it.
std::filesystem::path implied_root(const Environment& environment);

}  // namespace tenon::config
