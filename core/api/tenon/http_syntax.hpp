// What HTTP allows in a header.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <tenon/bridge.hpp>

namespace tenon {

/// Header names, schemes and media types compare this way.
inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](char x, char y) { return lower(x) == lower(y); });
}

/// The value of the first header of that name, or an empty text.
inline std::string_view find_header(std::span<const tenon_pair> headers, std::string_view name) {
  for (const tenon_pair& header : headers) {
    if (equal_ignoring_case(bridge::from_abi(header.name), name)) return bridge::from_abi(header.value);
  }
  return {};
}

/// Whether `text` can be a header's name or a method.
inline bool is_http_token(std::string_view text) {
  static constexpr std::array<bool, 256> is_allowed = [] {
    constexpr std::string_view delimiters = "\"(),/:;<=>?@[\\]{}";
    std::array<bool, 256> table{};
    for (size_t c = '!'; c <= '~'; ++c) table[c] = delimiters.find(static_cast<char>(c)) == std::string_view::npos;
    return table;
  }();
  return !text.empty() && std::all_of(text.begin(), text.end(), [](unsigned char c) { return is_allowed[c]; });
}

inline bool is_header_value(std::string_view text) {
  return std::none_of(text.begin(), text.end(), [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; });
}

}  // namespace tenon
