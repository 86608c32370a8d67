#pragma once

#include <filesystem>

namespace tenon::plugin {

/// Throws unless `file` is a whole shared library for this machine. Runs none of its code.
/// The system's loader would crash on a truncated one, and call a foreign one missing.
void check_library_file(const std::filesystem::path& file);

}  // namespace tenon::plugin
