// Splits a server's command line, and detects whether its arguments would mean something else in another folder.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"

namespace tenon::config {

/// Returns whether `text` is `.`, `..`, or a path that starts with one of them.
bool starts_with_dot_folder(std::string_view text);

/// Returns whether `words`, a program and its arguments, include a relative path. A word that could also be a name,
/// such as `docs` or `mcp/fetch`, counts if its position says that it is a path, or if the working directory or the
/// home folder has such a file.
bool has_relative_path(std::span<const std::string> words, const Environment& environment);

/// Splits at blanks outside quotes. No shell is involved.
std::vector<std::string> command_words(std::string_view line);

}  // namespace tenon::config
