#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/json/syntax.hpp>
#include <vector>

namespace tenon::json {

struct Member;

/// One value inside JSON text that someone else owns. It finds parts by skipping over the text, and
/// builds no tree.
///
/// Nothing here throws: asking a value for what it does not have gives a missing value, so lookups
/// chain. On text that has not passed check() the answers are unspecified, but still safe.
class View {
 public:
  /// A missing value.
  View() = default;
  explicit View(std::string_view text) : text_(text.substr(std::min(text.find_first_not_of(blanks), text.size()))) {
    text_ = text_.substr(0, text_.find_last_not_of(blanks) + 1);
  }
  explicit View(const char* text) : View(std::string_view(text)) {}
  explicit View(const std::string& text) : View(std::string_view(text)) {}
  explicit View(std::string&& temporary) = delete;

  /// Whether the value is there and not null.
  explicit operator bool() const { return exists() && !is_null(); }
  bool exists() const { return !text_.empty(); }
  bool is_null() const { return text_ == "null"; }
  bool is_bool() const { return text_ == "true" || text_ == "false"; }
  bool is_number() const { return exists() && (text_[0] == '-' || (text_[0] >= '0' && text_[0] <= '9')); }
  bool is_string() const { return text_.starts_with('"'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_object() const { return text_.starts_with('{'); }

  /// The value as JSON, exactly as it was written.
  std::string_view raw() const { return text_; }

  std::string text(std::string_view otherwise = {}) const {
    return is_string() ? unquote(text_) : std::string(otherwise);
  }
  bool flag(bool otherwise = false) const { return is_bool() ? text_ == "true" : otherwise; }
  std::optional<int64_t> integer() const { return convert<int64_t>(); }
  std::optional<double> number() const { return convert<double>(); }

  /// Whether this is a string with that text.
  bool is(std::string_view expected) const {
    if (!is_string() || text_.size() < expected.size() + 2) return false;
    if (!expected.empty() && text_[1] != expected[0] && text_[1] != '\\') return false;
    if (text_.find('\\') != std::string_view::npos) return unquote(text_) == expected;
    return text_.substr(1, text_.size() - 2) == expected;
  }

  /// Of two members with one name the last counts, as in JavaScript and Python.
  View operator[](std::string_view name) const {
    View found;
    each_member([&](View key, View value) {
      if (key.is(name)) found = value;
    });
    return found;
  }

  /// Calls `visit(View key, View value)` for each member of an object.
  template <class Visit>
  void each_member(Visit&& visit) const {
    if (!is_object()) return;
    size_t at = 1;
    for (View key = next(at); key.exists(); key = next(at)) visit(key, next(at));
  }

  /// Calls `visit(View item)` for each item of an array.
  template <class Visit>
  void each_item(Visit&& visit) const {
    if (!is_array()) return;
    size_t at = 1;
    for (View item = next(at); item.exists(); item = next(at)) visit(item);
  }

  std::vector<Member> members() const;

  std::vector<View> items() const {
    std::vector<View> all;
    each_item([&](View item) { all.push_back(item); });
    return all;
  }

  /// The strings of an array.
  std::vector<std::string> texts() const {
    std::vector<std::string> all;
    each_item([&](View item) {
      if (item.is_string()) all.push_back(item.text());
    });
    return all;
  }

 private:
  static constexpr std::string_view blanks = " \t\r\n";

  static bool separates(char c) { return c == ',' || c == ':' || c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

  template <class Number>
  std::optional<Number> convert() const {
    if (!is_number()) return std::nullopt;
    Number value{};
    const char* end = text_.data() + text_.size();
    const auto [stop, error] = std::from_chars(text_.data(), end, value);
    return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
  }

  /// The key or value at or after `at`, which moves past it. Missing at the closing bracket.
  View next(size_t& at) const {
    while (at < text_.size() && separates(text_[at])) ++at;
    const size_t start = at;
    at = end_of_value(at);
    View value;
    value.text_ = text_.substr(start, at - start);
    return value;
  }

  size_t end_of_value(size_t at) const {
    const char first = at < text_.size() ? text_[at] : '\0';
    if (first == '"') return end_of_string(at);
    if (first == '{' || first == '[') return end_of_container(at);
    while (at < text_.size() && !separates(text_[at]) && text_[at] != '}' && text_[at] != ']') ++at;
    return at;
  }

  size_t end_of_container(size_t at) const {
    for (size_t depth = 0; at < text_.size();) {
      const char c = text_[at];
      at = c == '"' ? end_of_string(at) : at + 1;
      if (c == '{' || c == '[') ++depth;
      if ((c == '}' || c == ']') && --depth == 0) break;
    }
    return at;
  }

  size_t end_of_string(size_t opening) const {
    for (size_t at = text_.find('"', opening + 1); at != std::string_view::npos; at = text_.find('"', at + 1)) {
      const size_t backslashes = at - 1 - text_.find_last_not_of('\\', at - 1);
      if (backslashes % 2 == 0) return at + 1;
    }
    return text_.size();
  }

  std::string_view text_;
};

struct Member {
  std::string name;
  View value;
};

inline std::vector<Member> View::members() const {
  std::vector<Member> all;
  each_member([&](View key, View value) { all.push_back({key.text(), value}); });
  return all;
}

}  // namespace tenon::json
