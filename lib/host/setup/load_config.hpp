#pragma once

#include <filesystem>
#include <string>

#include "config/config.hpp"

namespace tenon::config {

/// Reads the user's file and the project's, or `chosen_file` (else $TENON_CONFIG) in place of both, and their imports.
/// `chosen_profile` (else $TENON_PROFILE) is laid over the user's file.
/// Fails closed: any error loads nothing, and names file, line and column.
Config load(const Environment& environment, const std::filesystem::path& chosen_file,
            const std::string& chosen_profile = {});

}  // namespace tenon::config
