// What core needs from files beyond <tenon/files.hpp>.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/files.hpp>

namespace tenon::files {

/// Hands a regular file to `take` piece by piece.
void stream(const Path& path, const std::function<void(std::string_view)>& take);

/// As `replace`, and keeps the old file beside the new one. If there is no room for the new, the old stays as it is.
void replace_corrupt(const Path& path, std::string_view content);

/// Adds `content` in one write, so that several processes can share the file. Returns its new size.
size_t append(const Path& path, std::string_view content);

struct Stamp {
  std::string text;  ///< Device, inode, size, mtime and ctime: it changes when the content does.
  bool settled;      ///< False while another write could still fall in the same clock tick.
};

/// Nothing for what is not a regular file.
std::optional<Stamp> stamp(const Path& path);

bool is_executable(const Path& path);

/// The account's home folder, for when $HOME is unset.
Path account_home();

}  // namespace tenon::files
