// Loading plugins' shared libraries, through Boost.DLL.
#pragma once

#include <tenon/abi.h>

#include <filesystem>

namespace tenon::plugin {

/// The folder of the plugins that came with this copy of Tenon.
std::filesystem::path shipped_directory();

/// Loads the library permanently, which runs its code, and checks its entry.
const tenon_plugin& load_library(const std::filesystem::path& file);

}  // namespace tenon::plugin
