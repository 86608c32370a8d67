// File helpers for Tenon's own code, in addition to the public ones in <tenon/files.hpp>.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tenon/files.hpp>

#include "os/files.hpp"

namespace tenon::files {

/// Like replace(), but keeps the old file as a backup beside the new one. If the disk has no room for the new file, the
/// old one is left as it is.
void replace_corrupt(const Path& path, std::string_view content);

/// How long to wait before trying a lock once more, after a wait of `last`.
constexpr Millis next_lock_pause(Millis last) { return std::min(2 * last, Millis(16)); }

/// The cause and the hint for an error about a lock that could not be taken.
std::string lock_is_held(const Path& lock);
inline constexpr const char* held_lock_hint = "If that process is stopped, as by Ctrl-Z, resume or end it.";

}  // namespace tenon::files
