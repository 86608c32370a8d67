// Text functions that the system's C library implements: globs and UTF-16.
#pragma once

#include <string>

namespace tenon::os {

/// `*`, `?` and `[...]`, as in a shell, but `*` crosses every character.
bool matches_glob(const std::string& glob, const std::string& text);

struct Converted {
  std::string text;  ///< In UTF-8, up to the first invalid character.
  bool is_whole;
};

/// `bytes` start with a byte order mark.
Converted from_utf16(std::string bytes);

}  // namespace tenon::os
