#include "catalog/quoted_arguments.hpp"

#include <algorithm>
#include <map>
#include <tenon/schema.hpp>
#include <vector>

#include "base/strings.hpp"
#include "catalog/schema/document.hpp"

namespace tenon::catalog {
namespace {

using Schemas = std::vector<json::View>;

std::string_view schema_type_of(json::View value) {
  if (value.is_object()) return "object";
  if (value.is_array()) return "array";
  if (value.is_string()) return "string";
  if (value.is_bool()) return "boolean";
  if (value.is_null()) return "null";
  return value.raw().find_first_of(".eE") == std::string_view::npos ? "integer" : "number";
}

bool may_be_quoted_json(json::View value) {
  if (!value.is_string()) return false;
  const std::string_view text = value.raw().substr(1);
  return text.find_first_of("{[-0123456789 \\") == 0 || text == "true\"" || text == "false\"" || text == "null\"";
}

/// An Unquoter walks a call's arguments together with their schema, and unquotes the values that can't be strings.
class Unquoter {
 public:
  explicit Unquoter(json::View root) : document_(root) {}

  /// Returns `value` with its quoted JSON unquoted. It must fit one of `schemas`.
  std::string unquoted(json::View value, const Schemas& schemas, int depth) {
    constexpr int deepest = 16;
    if (schemas.empty() || depth == deepest || !has_quoted_json(value)) return std::string(value.raw());
    const Schemas choices = alternatives(schemas);
    if (value.is_object()) return unquoted_object(value, choices, depth);
    if (value.is_array()) return unquoted_array(value, choices, depth);
    if (allows(choices, "string")) return std::string(value.raw());
    const std::string text = value.text();
    if (!json::is_valid(text) || !allows(choices, schema_type_of(json::View(text)))) return std::string(value.raw());
    has_changed = true;
    return unquoted(json::View(text), choices, depth + 1);
  }

  bool has_changed = false;

 private:
  /// A schema with no `type` allows any.
  static bool allows(const Schemas& choices, std::string_view type) {
    return std::ranges::any_of(choices, [&](json::View schema) {
      const json::View types = schema["type"];
      const std::vector<std::string> names = types.is_string() ? std::vector{types.text()} : types.texts();
      return names.empty() || contains(names, type) || (type == "integer" && contains(names, "number"));
    });
  }

  /// Returns the schemas with references followed and combinators expanded. If that takes too many steps, the result
  /// allows anything.
  Schemas alternatives(Schemas open) {
    constexpr size_t most_steps = 256;
    Schemas choices;
    for (size_t step = 0; step < open.size(); ++step) {
      if (step == most_steps) return {json::View()};
      const json::View schema = open[step];
      const size_t before = open.size();
      if (schema["$ref"]) open.push_back(document_.resolve(schema["$ref"].text()));
      const bool is_typed = schema["type"].exists();
      for (const char* keyword : {"anyOf", "oneOf", "allOf"}) {
        if (!is_typed || schema["type"].is("object"))
          schema[keyword].each_item([&](json::View one) { open.push_back(one); });
      }
      if (is_typed || open.size() == before) choices.push_back(schema);
    }
    return choices;
  }

  std::string unquoted_object(json::View value, const Schemas& choices, int depth) {
    std::map<std::string, Schemas> properties;
    Schemas others;
    for (const json::View schema : choices) {
      for (const auto& [name, property] : schema["properties"].members()) properties[name].push_back(property);
      if (schema["additionalProperties"].is_object() && !schema["patternProperties"])
        others.push_back(schema["additionalProperties"]);
    }
    json::Object object;
    for (const auto& [name, member] : value.members()) {
      const auto found = properties.find(name);
      const std::string text = unquoted(member, found == properties.end() ? others : found->second, depth + 1);
      object.add(name, json::View(text));
    }
    return object.take();
  }

  std::string unquoted_array(json::View value, const Schemas& choices, int depth) {
    Schemas of_items;
    for (const json::View schema : choices) {
      if (allows({schema}, "array")) of_items.push_back(schema["prefixItems"] ? json::View() : schema["items"]);
    }
    json::Array array;
    value.each_item([&](json::View item) {
      const std::string text = unquoted(item, of_items, depth + 1);
      array.add(json::View(text));
    });
    return array.take();
  }

  schema::Document document_;
};

}  // namespace

bool has_quoted_json(json::View value) {
  bool found = may_be_quoted_json(value);
  value.each_item([&](json::View item) { found = found || has_quoted_json(item); });
  value.each_member([&](json::View, json::View member) { found = found || has_quoted_json(member); });
  return found;
}

std::optional<std::string> unquoted_arguments(json::View arguments, json::View schema) {
  if (!has_quoted_json(arguments)) return std::nullopt;
  const json::Edit repair = repair_schema(schema);
  const json::View repaired = repair.view(schema);
  Unquoter unquoter(repaired);
  std::string unquoted = unquoter.unquoted(arguments, {repaired}, 0);
  return unquoter.has_changed ? std::optional(std::move(unquoted)) : std::nullopt;
}

}  // namespace tenon::catalog
