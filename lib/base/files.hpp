// What core needs from files beyond <tenon/files.hpp>.
#pragma once

#include <string_view>
#include <tenon/files.hpp>

#include "os/files.hpp"

namespace tenon::files {

/// As `replace`, and keeps the old file beside the new one. If there is no room for the new, the old stays as it is.
void replace_corrupt(const Path& path, std::string_view content);

}  // namespace tenon::files
