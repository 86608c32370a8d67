#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace tenon {

inline bool is_ascii_alnum(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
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

}  // namespace tenon
