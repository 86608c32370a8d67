// Helpers for surrogate pairs: the two `\uXXXX` escapes with which JSON writes a character beyond U+FFFF.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tenon::config {

inline constexpr size_t escape_length = 6;

/// The half of a pair that `text` starts with.
inline std::optional<uint32_t> escaped_surrogate_at(std::string_view text) {
  if (text.size() < escape_length || !text.starts_with("\\u")) return std::nullopt;
  uint32_t half = 0;
  std::from_chars(text.data() + 2, text.data() + escape_length, half, 16);
  return half >= 0xD800U && half <= 0xDFFFU ? std::optional(half) : std::nullopt;
}

/// The character of the pair that `text` starts with.
inline std::optional<uint32_t> escaped_pair_at(std::string_view text) {
  const std::optional<uint32_t> high = escaped_surrogate_at(text);
  const std::optional<uint32_t> low = high ? escaped_surrogate_at(text.substr(escape_length)) : std::nullopt;
  if (!high || !low || *high >= 0xDC00U || *low < 0xDC00U) return std::nullopt;
  return 0x10000U + ((*high - 0xD800U) << 10U) + (*low - 0xDC00U);
}

}  // namespace tenon::config
