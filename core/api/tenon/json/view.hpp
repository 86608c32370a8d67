#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/json/scan.hpp>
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
  explicit View(std::string_view text) : text_(text) {
    while (!text_.empty() && detail::is_blank(text_.front())) text_.remove_prefix(1);
    while (!text_.empty() && detail::is_blank(text_.back())) text_.remove_suffix(1);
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
  [[gnu::always_inline]] bool is(std::string_view expected) const {
    if (text_.size() < expected.size() + 2 || text_[0] != '"') return false;
    return (expected.empty() || text_[1] == expected[0] || text_[1] == '\\') && has_text(expected);
  }

  /// Of two members with one name the last counts, as in JavaScript and Python.
  View operator[](std::string_view name) const {
    View found;
    each_member([&](View key, View value) {
      if (key.is(name)) found = value;
    });
    return found;
  }

  /// Looks several members up in one pass:
  ///
  ///     const auto [type, text] = block.pick("type", "text");
  template <class... Names>
  std::array<View, sizeof...(Names)> pick(const Names&... names) const {
    std::array<View, sizeof...(Names)> found;
    each_member([&](View key, View value) {
      View* slot = found.data();
      const auto offer = [&](bool is_wanted) {
        if (is_wanted) *slot = value;
        ++slot;
      };
      (offer(key.is(names)), ...);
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
  static bool separates(char c) { return c == ',' || c == ':' || detail::is_blank(c); }

  bool has_text(std::string_view expected) const {
    if (text_.find('\\') != std::string_view::npos) return has_escaped_text(expected);
    return std::string_view(text_.data() + 1, text_.size() - 2) == expected;
  }

  [[gnu::noinline]] bool has_escaped_text(std::string_view expected) const { return unquote(text_) == expected; }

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
    const char* const end = text_.data() + text_.size();
    const char* start = text_.data() + at;
    while (start != end && separates(*start)) ++start;
    const char* const stop = skip_value(start, end);
    at = static_cast<size_t>(stop - text_.data());
    View value;
    value.text_ = {start, stop};
    return value;
  }

  static const char* skip_value(const char* at, const char* end) {
    if (at == end) return end;
    if (*at == '"') return detail::skip_string(at, end);
    if (*at == '{' || *at == '[') return detail::skip_container(at, end);
    while (at != end && *at != '}' && *at != ']' && !separates(*at)) ++at;
    return at;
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
