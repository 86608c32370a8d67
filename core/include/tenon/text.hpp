// Showing text that someone else wrote.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <tenon/export.hpp>

namespace tenon {

/// `text` without terminal escapes, direction overrides and control characters other than newline
/// and tab, as valid UTF-8.
TENON_API std::string printable(std::string_view text);

/// `text` on one line, with every control or invisible character spelled out, as in `\n` and `\u{202e}`.
/// For text that a person has to judge.
TENON_API std::string spelled_out(std::string_view text);

/// The candidate that `word` is most likely a slip for, or an empty text if none is near.
TENON_API std::string nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace tenon
