// Whether a command's arguments mean something else in another folder.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/environment.hpp"

namespace tenon::config {

/// `.`, `..`, or a path that starts with one of them.
bool starts_with_dot_folder(std::string_view text);

/// `words` are a program and its arguments. One that could as well be a name, such as `docs` or `mcp/fetch`, counts if
/// its place says that it is a path, or if the working directory or the home folder has such a file.
bool has_relative_path(std::span<const std::string> words, const Environment& environment);

}  // namespace tenon::config
