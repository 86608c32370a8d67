// Finds what would stop a client's validator from compiling a schema. The TypeScript SDK 1.x compiles every output
// schema of a list with Ajv, as draft 7, and loses the whole list if one fails.
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tenon/json/coerce.hpp>
#include <tenon/schema.hpp>
#include <tenon/text.hpp>
#include <utility>
#include <vector>

#include "base/strings.hpp"
#include "catalog/schema/document.hpp"
#include "catalog/schema/keywords.hpp"

namespace tenon {
namespace schema {
namespace {

/// A PatternReader checks the syntax of a JavaScript regular expression. Each `read_` function consumes one construct
/// of ECMA-262's grammar, and fails if it is malformed.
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

/// Returns whether JavaScript certainly compiles this regular expression with the `u` flag, as validators do.
/// It returns false for back-references, surrogates and the rarer Unicode properties.
bool is_javascript_pattern(std::string_view pattern) { return PatternReader(pattern).read_all(); }

using json::Edit;
using json::View;

bool is_anchor_name(std::string_view name) {
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || c == '_' || c == '.' || c == '-'; };
  return !name.empty() && name.find_first_of("0123456789.-") != 0 && std::ranges::all_of(name, is_plain);
}

/// Ajv parses some other forms of `$id`, such as URNs, and refuses those that it finds malformed.
bool is_plain_id(std::string_view id) {
  if (id.ends_with('#')) id.remove_suffix(1);
  if (id.starts_with("https://") || id.starts_with("http://")) id.remove_prefix(id.find('/') + 2);
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || contains(std::string_view("/._~-"), c); };
  return !id.empty() && is_ascii_alnum(id[0]) && !id.starts_with("json-schema.org") &&
         std::ranges::all_of(id, is_plain);
}

/// An ObstacleFinder walks a schema and its references, and describes the first thing that a validator would fail on.
class ObstacleFinder {
 public:
  explicit ObstacleFinder(View root) : root_(root), document_(root) {}

  std::optional<std::string> find() {
    visit(root_);
    while (!targets_.empty() && !found_) {
      const View target = targets_.back();
      targets_.pop_back();
      // One that lies in an unknown keyword has not been seen, nor repaired.
      if (!visited_.contains(target.raw().data()) && repair_schema(target).changes())
        return "a `$ref` leads to a malformed schema";
      if (loops(target, 0)) return "a `$ref` leads back to itself";
      visit(target);
    }
    return found_;
  }

 private:
  void visit(View schema) {
    if (!visited_.insert(schema.raw().data()).second) return;
    schema.each_member([&](View keyword, View value) {
      if (!found_ && !is_understood(schema, keyword.text(), value))
        found_ = "validators fail on its `" + keyword.text() + "`: " + excerpt(value.raw(), 80);
      edit_subschemas(keyword, value, [&](View inner) {
        visit(inner);
        return Edit();
      });
    });
  }

  bool is_understood(View schema, const std::string& keyword, View value) {
    if (keyword == "$ref") return targets_.emplace_back(document_.resolve(value.text())).exists();
    if (keyword == "pattern") return is_javascript_pattern(value.text());
    if (keyword == "patternProperties")
      return std::ranges::all_of(document_.parts_of(value), [](auto& one) { return is_javascript_pattern(one.first); });
    if (keyword == "$anchor" || keyword == "$dynamicAnchor")
      return is_anchor_name(value.text()) && anchors_.insert('#' + value.text()).second;
    if (keyword == "$id") {
      if (schema.raw().data() == root_.raw().data()) return is_plain_id(value.text());
      return value.text().starts_with("#/") && anchors_.insert(value.text()).second;
    }
    if (keyword == "nullable") {
      const View type = document_.part(schema, "type");
      return type && (value.flag() || !(type.is("null") || contains(type.texts(), "null")));
    }
    if (keyword == "prefixItems") {  // draft 7 applies `items` to these too
      const View rest = document_.part(schema, "items");
      return !rest || rest.flag() || json::is_empty_container(rest);
    }
    const bool is_format_bound = keyword.starts_with("format") && keyword.ends_with("imum");
    return keyword != "id" && keyword != "$async" && !is_format_bound;
  }

  /// Whether validation could come back to this schema without having moved into the value.
  bool loops(View schema, int depth) {
    constexpr int deepest = 64;
    if (!schema.is_object()) return false;
    const auto [verdict, is_new] = loops_.try_emplace(schema.raw().data(), true);
    if (!is_new || depth > deepest) return verdict->second;
    std::vector<View> next{document_.resolve(document_.part(schema, "$ref").text())};
    for (const char* keyword : {"not", "if", "then", "else"}) next.push_back(document_.part(schema, keyword));
    for (const char* keyword : {"allOf", "anyOf", "oneOf", "dependencies"}) {
      for (const auto& [name, inner] : document_.parts_of(document_.part(schema, keyword))) next.push_back(inner);
    }
    verdict->second = std::ranges::any_of(next, [&](View inner) { return loops(inner, depth + 1); });
    return verdict->second;
  }

  View root_;
  Document document_;
  std::optional<std::string> found_;
  std::vector<View> targets_;  ///< Targets of references that are still to be examined.
  std::set<const char*> visited_;
  std::map<const char*, bool> loops_;
  std::set<std::string> anchors_;
};

}  // namespace
}  // namespace schema

std::optional<std::string> obstacle_to_validation(json::View schema) { return schema::ObstacleFinder(schema).find(); }

}  // namespace tenon
