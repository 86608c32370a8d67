// Checks a value against a schema, and reports only what is certainly wrong. Where it can't tell, the value passes.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <tenon/schema.hpp>
#include <tenon/text.hpp>
#include <vector>

#include "base/strings.hpp"
#include "catalog/schema/document.hpp"

namespace tenon {
namespace schema {
namespace {

using json::View;

struct Violation {
  std::string keyword;
  std::string path;  ///< Of the value, as in `/rows/0`.
};

using Finding = std::optional<Violation>;

Finding unless(bool holds, std::string_view keyword) {
  return holds ? std::nullopt : Finding({std::string(keyword), {}});
}

bool has_type(View value, View type) {
  if (value.is_number()) {
    const double number = value.number().value_or(0);
    return type.is("number") || (type.is("integer") && number == std::trunc(number));
  }
  if (value.is_string()) return type.is("string");
  if (value.is_object()) return type.is("object");
  if (value.is_array()) return type.is("array");
  return type.is(value.is_bool() ? "boolean" : "null");
}

bool may_equal(View a, View b) {
  if (a.is_number()) return b.is_number() && a.number() == b.number();
  if (a.is_string()) return b.is_string() && a.text() == b.text();
  return a.is_object() || a.is_array() ? b.raw().starts_with(a.raw()[0]) : a.raw() == b.raw();
}

class ViolationFinder {
 public:
  ViolationFinder(View root, View value)
      : document_(root), budget_(work_per_byte * (root.raw().size() + value.raw().size())) {}

  Finding check(View schema, View value, int depth) {
    constexpr int deepest = 128;
    if (!schema.is_object()) return unless(schema.flag(true), "false");
    if (depth > deepest || !spend(value.raw().size())) return std::nullopt;
    if (value.is_null() && document_.part(schema, "nullable").flag()) return std::nullopt;
    for (const auto& [keyword, argument] : document_.parts_of(schema)) {
      if (Finding found = check_keyword(keyword, argument, value, depth + 1)) return found;
    }
    if (value.is_object()) return check_members(schema, value, depth + 1);
    if (value.is_array()) return check_items(schema, value, depth + 1);
    if (value.is_number()) return check_number(schema, value);
    if (!value.is_string() || !(document_.part(schema, "minLength") || document_.part(schema, "maxLength")))
      return std::nullopt;
    return check_size(schema, "minLength", "maxLength", character_count(value.text()));
  }

 private:
  /// References and combinators can ask for work without end, so it gives up after this much.
  static constexpr size_t work_per_byte = 64;

  bool spend(size_t work) {
    budget_ -= std::min(budget_, work);
    return budget_ > 0;
  }

  template <class Test>
  bool any_item(View list, const Test& test) {
    return std::ranges::any_of(document_.parts_of(list),
                               [&](const auto& item) { return !spend(1) || test(item.second); });
  }

  Finding check_keyword(const std::string& keyword, View argument, View value, int depth) {
    if (!spend(1)) return std::nullopt;
    if (keyword == "type")
      return unless(has_type(value, argument) || any_item(argument, [&](View type) { return has_type(value, type); }),
                    keyword);
    if (keyword == "const") return unless(may_equal(argument, value), keyword);
    if (keyword == "enum") return unless(any_item(argument, [&](View one) { return may_equal(one, value); }), keyword);
    if (keyword == "$ref") return check(document_.resolve(argument.text()), value, depth);
    if (keyword == "anyOf" || keyword == "oneOf")
      return unless(any_item(argument, [&](View branch) { return !check(branch, value, depth); }), keyword);
    Finding found;
    if (keyword == "allOf")
      any_item(argument, [&](View branch) { return (found = check(branch, value, depth)).has_value(); });
    return found;
  }

  Finding check_part(View schema, const std::string& name, View part, int depth) {
    Finding found = check(schema, part, depth);
    if (found) found->path = '/' + excerpt(name, 64) + found->path;
    return found;
  }

  Finding check_members(View schema, View object, int depth) {
    Document::Parts members;
    object.each_member([&](View name, View member) { members[name.text()] = member; });
    for (const auto& [position, name] : document_.parts_of(document_.part(schema, "required"))) {
      if (!members.contains(name.text())) return Violation{"required", '/' + excerpt(name.text(), 64)};
    }
    const View properties = document_.part(schema, "properties");
    const View others =
        document_.part(schema, "patternProperties") ? View() : document_.part(schema, "additionalProperties");
    for (const auto& [name, member] : members) {
      const View property = document_.part(properties, name);
      if (Finding found = check_part(property ? property : others, name, member, depth)) return found;
    }
    return check_size(schema, "minProperties", "maxProperties", members.size());
  }

  Finding check_items(View schema, View array, int depth) {
    const View items = document_.part(schema, "items");
    const View tuple = items.is_array() ? items : document_.part(schema, "prefixItems");
    const View others = items.is_array() ? document_.part(schema, "additionalItems") : items;
    size_t count = 0;
    for (const View item : array.items()) {
      const std::string position = std::to_string(count++);
      const View own = document_.part(tuple, position);
      if (Finding found = check_part(own ? own : others, position, item, depth)) return found;
    }
    return check_size(schema, "minItems", "maxItems", count);
  }

  Finding check_number(View schema, View value) {
    const std::optional<double> number = value.number();
    if (!number) return std::nullopt;
    const auto bound = [&](std::string_view keyword) { return document_.part(schema, keyword).number().value_or(NAN); };
    if (*number < bound("minimum")) return Violation{"minimum", {}};
    if (*number > bound("maximum")) return Violation{"maximum", {}};
    if (*number <= bound("exclusiveMinimum")) return Violation{"exclusiveMinimum", {}};
    if (*number >= bound("exclusiveMaximum")) return Violation{"exclusiveMaximum", {}};
    return std::nullopt;
  }

  Finding check_size(View schema, std::string_view least, std::string_view most, size_t size) {
    const auto actual = static_cast<double>(size);
    if (actual < document_.part(schema, least).number().value_or(0)) return Violation{std::string(least), {}};
    return unless(actual <= document_.part(schema, most).number().value_or(actual), most);
  }

  Document document_;
  size_t budget_;
};

}  // namespace
}  // namespace schema

std::optional<std::string> schema_violation(json::View schema, json::View value) {
  const schema::Finding found = schema::ViolationFinder(schema, value).check(schema, value, 0);
  if (!found) return std::nullopt;
  const std::string place = found->path.empty() ? "the value" : found->path;
  if (found->keyword == "required") return place + " is missing";
  if (found->keyword == "false") return place + " is not allowed";
  return fmt::format("{} does not meet `{}`", place, found->keyword);
}

}  // namespace tenon
