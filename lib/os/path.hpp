// Conversions between paths and text. All text in Tenon is UTF-8, while on Windows std::filesystem::path reads
// narrow text in the code page. So nothing else converts a path, apart from making one of an ASCII literal.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tenon::os {

using Path = std::filesystem::path;

/// Where file names are bytes, those that are not UTF-8 pass unchanged in both directions.
std::string to_utf8(const Path& path);
Path to_path(std::string_view utf8);

/// As to_utf8, with `/` between folders on every system.
std::string to_generic_utf8(const Path& path);

/// `path` with `suffix` added to its last name, as in `trust.json.lock`.
inline Path with_suffix(Path path, std::string_view suffix) { return path += to_path(suffix); }

}  // namespace tenon::os
