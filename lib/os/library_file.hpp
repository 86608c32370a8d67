#pragma once

#include <string>

#include "os/path.hpp"

namespace tenon::os {

/// Throws unless `file` is a whole shared library for this machine, which errors call `platform`. Runs none of its
/// code. The system's loader would crash on a truncated one, and call a foreign one missing.
void check_library_file(const Path& file, const std::string& platform);

}  // namespace tenon::os
