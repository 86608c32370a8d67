#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <tenon/json/scan.hpp>

namespace tenon::json::detail {

/// A QuickReader reads ordinary JSON several times faster than RapidJSON does. Where it returns false the text is
/// malformed or only unusual (nested very deeply, or with half a surrogate pair), and RapidJSON has to judge it.
class QuickReader {
 public:
  explicit QuickReader(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  /// Whether the text is one value, and nothing else.
  bool accepts(size_t max_depth) {
    max_depth = std::min<size_t>(max_depth, 64);
    uint64_t objects = 0;  // a bit for each open container, with the innermost lowest
    size_t depth = 0;
    for (;;) {
      const char first = next_token();
      if (first == '{' || first == '[') {
        if (depth++ == max_depth) return false;
        objects = objects << 1U | static_cast<uint64_t>(first == '{');
        ++at_;
        const bool is_empty = next_token() == closing(objects);
        if (!is_empty && !take_any_key(objects)) return false;
        if (!is_empty) continue;
      } else if (!take_scalar(first)) {
        return false;
      }
      for (; depth > 0 && next_token() == closing(objects); --depth, objects >>= 1U) ++at_;
      next_token();
      if (depth == 0) return at_ == end_;
      if (!take(',') || !take_any_key(objects)) return false;
    }
  }

  /// Appends the text of a string literal, and returns whether there is nothing else.
  bool decode(std::string& text) {
    if (!take('"')) return false;
    for (;;) {
      const char* run = at_;
      at_ = find_byte(at_, end_, needs_escape);
      text.append(run, static_cast<size_t>(at_ - run));
      if (take('"')) return at_ == end_;
      const uint32_t code = take_escape();
      if (code == no_code) return false;
      append_utf8(text, code);
    }
  }

 private:
  static constexpr uint32_t no_code = UINT32_MAX;

  static char closing(uint64_t objects) { return (objects & 1U) != 0 ? '}' : ']'; }

  static void append_utf8(std::string& text, uint32_t code) {
    if (code < 0x80) return text.push_back(static_cast<char>(code));
    unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(0xff80U >> following | code >> 6 * following);
    while (following-- > 0) text += static_cast<char>(0x80U | (code >> 6 * following & 0x3fU));
  }

  /// Skips blanks, and returns the byte after them without taking it. It is 0 at the end.
  char next_token() {
    for (; at_ != end_; ++at_) {
      if (!is_blank(*at_)) return *at_;
    }
    return '\0';
  }

  bool take(char wanted) {
    if (at_ == end_ || *at_ != wanted) return false;
    ++at_;
    return true;
  }

  bool take(std::string_view word) {
    if (!std::string_view(at_, end_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  /// Takes a key if the innermost container is an object.
  bool take_any_key(uint64_t objects) { return closing(objects) != '}' || take_key(); }

  bool take_key() { return next_token() == '"' && take_string() && next_token() == ':' && take(':'); }

  bool take_scalar(char first) {
    if (first == '"') return take_string();
    return first > '9' ? take("true") || take("false") || take("null") : take_number();
  }

  bool take_digits() {
    const char* first = at_;
    while (at_ != end_ && *at_ >= '0' && *at_ <= '9') ++at_;
    return at_ != first;
  }

  bool take_number() {
    take('-');
    if ((!take('0') && !take_digits()) || (take('.') && !take_digits())) return false;
    if (!take('e') && !take('E')) return true;
    if (!take('+')) take('-');
    return take_digits();
  }

  bool take_string() {
    ++at_;
    for (;;) {
      at_ = find_byte(at_, end_, needs_escape);
      if (take('"')) return true;
      if (take_escape() == no_code) return false;
    }
  }

  /// Returns the character that an escape stands for, or `no_code`.
  uint32_t take_escape() {
    if (!take('\\') || at_ == end_) return no_code;
    switch (const char name = *at_++) {
      case '"':
      case '\\':
      case '/': return static_cast<uint32_t>(name);
      case 'n': return '\n';
      case 'r': return '\r';
      case 't': return '\t';
      case 'b': return '\b';
      case 'f': return '\f';
      case 'u': return take_code_point();
      default: return no_code;
    }
  }

  uint32_t take_code_point() {
    const uint32_t high = take_code_unit();
    if (high < 0xd800 || high > 0xdfff) return high;
    const uint32_t low = high < 0xdc00 && take("\\u") ? take_code_unit() : no_code;
    return low < 0xdc00 || low > 0xdfff ? no_code : 0x10000 + ((high - 0xd800) << 10U) + (low - 0xdc00);
  }

  uint32_t take_code_unit() {
    constexpr int digits = 4;
    uint32_t unit = 0;
    if (end_ - at_ < digits || std::from_chars(at_, at_ + digits, unit, 16).ptr != at_ + digits) return no_code;
    at_ += digits;
    return unit;
  }

  const char* at_;
  const char* end_;
};

}  // namespace tenon::json::detail
