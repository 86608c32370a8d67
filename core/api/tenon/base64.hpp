// Base64, as RFC 4648 defines it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tenon {

inline constexpr std::string_view base64_alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The value of a character of the standard alphabet, or -1.
inline int base64_digit(char c) {
  static constexpr auto values = [] {
    std::array<int16_t, 256> table{};
    table.fill(-1);
    int16_t value = 0;
    for (const char digit : base64_alphabet) table[static_cast<unsigned char>(digit)] = value++;
    return table;
  }();
  return values[static_cast<unsigned char>(c)];
}

/// In the standard alphabet, padded, and on one line.
inline std::string to_base64(std::string_view bytes) {
  std::string text;
  uint32_t bits = 0;
  unsigned pending = 0;
  for (const char byte : bytes) {
    bits = bits << 8U | static_cast<unsigned char>(byte);
    for (pending += 8; pending >= 6; pending -= 6) text += base64_alphabet[bits >> (pending - 6) & 63U];
  }
  if (pending > 0) text += base64_alphabet[bits << (6 - pending) & 63U];
  text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

/// In the URL-safe alphabet, without padding.
inline std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::erase(text, '=');
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

/// Nothing unless `text` is exactly what to_base64 writes for some bytes.
inline std::optional<std::string> from_base64(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  if (text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  std::string bytes;
  uint32_t bits = 0;
  unsigned pending = 0;
  for (const char c : text) {
    const int digit = base64_digit(c);
    if (digit < 0) return std::nullopt;
    bits = bits << 6U | static_cast<uint32_t>(digit);
    for (pending += 6; pending >= 8; pending -= 8) bytes += static_cast<char>(bits >> (pending - 8) & 255U);
  }
  if ((bits & ((1U << pending) - 1)) != 0) return std::nullopt;
  return bytes;
}

}  // namespace tenon
