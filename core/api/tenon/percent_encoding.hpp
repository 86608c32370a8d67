// The `%XX` escapes of URLs.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tenon {

/// The byte that `text` starts with, if that is written as an escape.
inline std::optional<char> leading_percent_escape(std::string_view text) {
  uint8_t byte = 0;
  const bool is_escape = text.size() >= 3 && text[0] == '%' &&
                         std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
  return is_escape ? std::optional(static_cast<char>(byte)) : std::nullopt;
}

/// `text` with each `%XX` as its byte. A `%` that starts no escape stays.
inline std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const std::optional<char> escaped = leading_percent_escape(text);
    decoded += escaped.value_or(text[0]);
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

/// Whether some `%` starts no escape.
inline bool has_stray_percent(std::string_view text) {
  for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    if (!leading_percent_escape(text.substr(at))) return true;
  }
  return false;
}

}  // namespace tenon
