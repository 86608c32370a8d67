#include "catalog/schema/pattern.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/strings.hpp"

namespace tenon::schema {
namespace {

/// Each `read_` function consumes one construct of ECMA-262's grammar, and fails if it is malformed.
class PatternReader {
 public:
  explicit PatternReader(std::string_view pattern) : rest_(pattern) {}

  bool read_all() {
    while (!rest_.empty()) {
      if (!read_term()) return false;
    }
    return open_groups_.empty();
  }

 private:
  /// A code point, or any_of_a_class.
  using Atom = std::optional<int32_t>;
  static constexpr int32_t any_of_a_class = -1;

  bool skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  bool next_is_in(std::string_view characters) const { return !rest_.empty() && contains(characters, rest_[0]); }

  std::optional<std::string_view> read_until(char end) {
    const size_t length = rest_.find(end);
    if (length == std::string_view::npos) return std::nullopt;
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  static Atom number_in(std::string_view digits, int base) {
    int32_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    const bool is_whole = error == std::errc() && end == digits.data() + digits.size() && digits[0] != '-';
    return is_whole ? Atom(number) : std::nullopt;
  }

  bool read_term() {
    const bool could_repeat = std::exchange(can_repeat_, false);
    if (skip("|") || skip("^") || skip("$") || skip("\\b") || skip("\\B")) return true;
    if (next_is_in("*+?{")) return could_repeat && read_quantifier();
    if (skip("(")) return read_group_opening();
    if (skip(")")) {
      if (open_groups_.empty()) return false;
      can_repeat_ = open_groups_.back() == Group::repeatable;
      open_groups_.pop_back();
      return true;
    }
    can_repeat_ = true;
    if (skip("[")) return read_class();
    return !next_is_in("]}") && read_atom().has_value();
  }

  bool read_quantifier() {
    if (skip("{")) {
      const std::string_view bounds = read_until('}').value_or("");
      const size_t comma = std::min(bounds.find(','), bounds.size());
      const Atom least = number_in(bounds.substr(0, comma), 10);
      if (!least || (comma + 1 < bounds.size() && number_in(bounds.substr(comma + 1), 10) < least)) return false;
    } else {
      rest_.remove_prefix(1);
    }
    skip("?");
    return true;
  }

  bool read_group_opening() {
    constexpr size_t deepest = 64;
    const bool is_assertion = skip("?=") || skip("?!") || skip("?<=") || skip("?<!");
    open_groups_.push_back(is_assertion ? Group::assertion : Group::repeatable);
    if (open_groups_.size() > deepest) return false;
    if (is_assertion || skip("?:") || !skip("?<")) return true;
    const bool starts_with_digit = next_is_in("0123456789");
    const std::string_view name = read_until('>').value_or("");
    return !name.empty() && !starts_with_digit && group_names_.insert(name).second &&
           std::ranges::all_of(name, [](char c) { return is_ascii_alnum(c) || c == '_'; });
  }

  bool read_class() {
    const auto read_member = [&] {
      if (skip("\\-")) return Atom('-');
      return skip("\\b") ? Atom('\b') : read_atom();
    };
    skip("^");
    while (!skip("]")) {
      const Atom first = read_member();
      if (!first) return false;
      if (rest_.starts_with("-]") || !skip("-")) continue;
      if (first == any_of_a_class || read_member() < first) return false;
    }
    return true;
  }

  Atom read_atom() {
    if (skip("\\")) return read_escape();
    int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(rest_.data()),
                                         static_cast<utf8proc_ssize_t>(rest_.size()), &code);
    if (length <= 0) return std::nullopt;
    rest_.remove_prefix(static_cast<size_t>(length));
    return code;
  }

  Atom read_hex(size_t length) {
    if (rest_.size() < length) return std::nullopt;
    const Atom code = number_in(rest_.substr(0, length), 16);
    rest_.remove_prefix(length);
    return code;
  }

  Atom read_escape() {
    static constexpr std::array<std::string_view, 17> properties{
        "L", "Lu", "Ll", "Lt", "Lm", "Lo", "M", "N", "Nd", "P", "S", "Z", "Zs", "C", "Cc", "Letter", "Emoji"};
    if (skip("p{") || skip("P{"))
      return contains(properties, read_until('}').value_or("")) ? Atom(any_of_a_class) : std::nullopt;
    if (skip("x")) return read_hex(2);
    if (skip("u")) {
      const Atom code = skip("{") ? number_in(read_until('}').value_or(""), 16) : read_hex(4);
      return code && utf8proc_codepoint_valid(*code) ? code : std::nullopt;
    }
    if (skip("0")) return next_is_in("0123456789") ? std::nullopt : Atom(0);
    constexpr std::string_view control_names = "fnrtv";
    constexpr std::string_view controls = "\f\n\r\t\v";
    Atom atom;
    if (next_is_in("dDsSwW")) atom = any_of_a_class;
    if (next_is_in(control_names)) atom = static_cast<uint8_t>(controls[control_names.find(rest_[0])]);
    if (next_is_in("^$\\.*+?()[]{}|/")) atom = static_cast<uint8_t>(rest_[0]);
    if (atom) rest_.remove_prefix(1);
    return atom;
  }

  enum class Group : uint8_t { repeatable, assertion };

  std::string_view rest_;
  bool can_repeat_ = false;
  std::vector<Group> open_groups_;
  std::set<std::string_view> group_names_;
};

}  // namespace

bool is_javascript_pattern(std::string_view pattern) { return PatternReader(pattern).read_all(); }

}  // namespace tenon::schema
