// Functions for showing untrusted text safely, and for shortening and matching text.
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

/// At most `max_bytes` of `text`, cut between characters.
inline std::string_view whole_characters(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (static_cast<unsigned char>(text[max_bytes]) & 0xC0U) == 0x80U) --max_bytes;
  return text.substr(0, max_bytes);
}

/// The same, with an ellipsis if some is missing.
inline std::string excerpt(std::string_view text, size_t max_bytes) {
  return std::string(whole_characters(text, max_bytes)) + (text.size() > max_bytes ? "…" : "");
}

/// The candidate that `word` is most likely a typo for, or an empty text if none is near.
TENON_API std::string nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace tenon
