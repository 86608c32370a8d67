// File helpers for Tenon's own code, in addition to the public ones in <tenon/files.hpp>.
#pragma once

#include <string_view>
#include <tenon/files.hpp>

#include "os/files.hpp"

namespace tenon::files {

/// Like replace(), but keeps the old file as a backup beside the new one. If the disk has no room for the new file, the
/// old one is left as it is.
void replace_corrupt(const Path& path, std::string_view content);

}  // namespace tenon::files
