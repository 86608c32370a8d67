// Small helpers for strings and ranges.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tenon/text.hpp>

namespace tenon {

inline bool is_ascii_alnum(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

inline size_t character_count(std::string_view text) {
  return static_cast<size_t>(
      std::count_if(text.begin(), text.end(), [](unsigned char c) { return (c & 0xC0U) != 0x80U; }));
}

inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// `text` with `_` for every byte outside [A-Za-z0-9_-].
inline std::string identifier_from(std::string_view text) {
  std::string plain(text);
  std::replace_if(
      plain.begin(), plain.end(), [](char c) { return !is_ascii_alnum(c) && c != '-'; }, '_');
  return plain;
}

template <class Texts>
std::string joined(const Texts& texts, std::string_view separator = ", ") {
  std::string all;
  std::string_view before;
  for (const auto& text : texts) {
    all.append(before).append(text);
    before = separator;
  }
  return all;
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// Returns the length of the terminal escape sequence at the start of `text`, which begins with ESC. For an
/// unterminated sequence only the opening counts, so that it can't hide the text after it.
size_t escape_sequence_length(std::string_view text);

}  // namespace tenon
