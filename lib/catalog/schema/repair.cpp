// Repairs schemas, as languages and generators really write them, into valid JSON Schema.
#include <array>
#include <cmath>
#include <set>
#include <string>
#include <tenon/json/coerce.hpp>
#include <tenon/schema.hpp>
#include <utility>
#include <vector>

#include "base/strings.hpp"
#include "catalog/schema/document.hpp"
#include "catalog/schema/keywords.hpp"

namespace tenon {
namespace schema {
namespace {

using json::Edit;
using json::View;

/// JSON Schema's name for a type, or an empty one.
std::string_view type_named(View word) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 16> types{{{"string", "string"},
                                                                                        {"object", "object"},
                                                                                        {"number", "number"},
                                                                                        {"integer", "integer"},
                                                                                        {"boolean", "boolean"},
                                                                                        {"array", "array"},
                                                                                        {"null", "null"},
                                                                                        {"str", "string"},
                                                                                        {"dict", "object"},
                                                                                        {"map", "object"},
                                                                                        {"float", "number"},
                                                                                        {"double", "number"},
                                                                                        {"int", "integer"},
                                                                                        {"long", "integer"},
                                                                                        {"bool", "boolean"},
                                                                                        {"list", "array"}}};
  const std::string lower = ascii_lower(word.text());
  for (const auto& [given, type] : types) {
    if (lower == given) return type;
  }
  return {};
}

Edit unless_empty(View list) { return json::is_empty_container(list) ? Edit::remove() : Edit(); }

Edit repair_types(View types) {
  if (!types.is_array()) {
    const std::string_view type = type_named(types);
    if (type.empty()) return Edit::remove();
    return types.is(type) ? Edit() : Edit::to(json::quote(type));
  }
  bool allows_any = false;
  std::set<std::string_view> seen;
  Edit edit = json::edit_items(types, [&](View word) {
    const std::string_view type = word.is_null() ? "null" : type_named(word);
    allows_any = allows_any || type.empty();
    if (!seen.insert(type).second) return Edit::remove();
    return word.is(type) ? Edit() : Edit::to(json::quote(type));
  });
  return allows_any || seen.empty() ? Edit::remove() : edit;
}

Edit repair_names(View names) {
  if (names.is_bool()) return Edit::remove();
  return json::as_array(names).then(names, [](View list) {
    std::set<std::string> seen;
    return json::edit_items(
        list, [&](View name) { return name.is_string() && seen.insert(name.text()).second ? Edit() : Edit::remove(); });
  });
}

Edit repair_schema_list(View list) {
  return json::as_array(list).then(list, unless_empty).then(list, [](View items) {
    return json::edit_items(items, repair_schema);
  });
}

template <class Repair>
Edit repair_map(View map, const Repair& repair) {
  return json::as_object(map).then(
      map, [&](View object) { return json::edit_members(object, [&](View, View value) { return repair(value); }); });
}

Edit repair_count(View count) {
  return json::as_number(count).then(count, [](View digits) {
    const double number = digits.number().value_or(0);
    return number >= 0 && number == std::trunc(number) ? Edit() : Edit::remove();
  });
}

/// Draft 4's `exclusiveMinimum: true` takes its value from `minimum`.
Edit repair_exclusive_bound(Document& schema, View keyword, View value) {
  constexpr size_t longest_number = 400;
  if (!value.flag()) return json::as_number(value);
  const View bound = schema.part(schema.root(), keyword.is("exclusiveMinimum") ? "minimum" : "maximum");
  if (bound.raw().size() > longest_number) return Edit::remove();
  return Edit::to(std::string(bound.raw())).then(value, json::as_number);
}

Edit repair_keyword(Document& schema, View keyword, View value) {
  switch (value_kind_of(keyword)) {
    case ValueKind::schema: return value.is_object() ? repair_schema(value) : json::as_boolean(value);
    case ValueKind::schema_list: return repair_schema_list(value);
    case ValueKind::schema_map: return repair_map(value, repair_schema);
    case ValueKind::items:
      return value.is_array() && !json::is_empty_container(value) ? repair_schema_list(value) : repair_schema(value);
    case ValueKind::dependencies:
      return repair_map(value, [](View one) { return one.is_array() ? repair_names(one) : repair_schema(one); });
    case ValueKind::names: return repair_names(value);
    case ValueKind::names_map: return repair_map(value, repair_names);
    case ValueKind::types: return repair_types(value);
    case ValueKind::choices: return json::as_array(value).then(value, unless_empty);
    case ValueKind::array: return json::as_array(value);
    case ValueKind::string: return value.is_string() ? Edit() : Edit::remove();
    case ValueKind::boolean: return json::as_boolean(value);
    case ValueKind::number: return json::as_number(value);
    case ValueKind::exclusive_bound: return repair_exclusive_bound(schema, keyword, value);
    case ValueKind::divisor:
      return json::as_number(value).then(value, [](View by) { return by.number() > 0.0 ? Edit() : Edit::remove(); });
    case ValueKind::count: return repair_count(value);
    default: return {};
  }
}

/// Draft 3 and WordPress write `required: true` in the property itself.
Edit gather_required(View original, View repaired) {
  std::vector<std::string> names = repaired["required"].texts();
  std::set<std::string> seen(names.begin(), names.end());
  const size_t listed = names.size();
  original["properties"].each_member([&](View name, View property) {
    if (property["required"].flag() && seen.insert(name.text()).second) names.push_back(name.text());
  });
  return names.size() == listed ? Edit() : json::set_member(repaired, "required", names);
}

}  // namespace
}  // namespace schema

json::Edit repair_schema(json::View schema) {
  if (schema.is_bool()) return {};
  if (!schema.is_object()) {
    const std::string_view type = schema::type_named(schema);
    return json::Edit::to(json::Object().add_if(!type.empty(), "type", type).take());
  }
  schema::Document document(schema);
  json::Edit edit = json::edit_members(
      schema, [&](json::View keyword, json::View value) { return schema::repair_keyword(document, keyword, value); });
  if (!edit.changes()) return edit;
  return std::move(edit).then(schema, [&](json::View repaired) { return schema::gather_required(schema, repaired); });
}

}  // namespace tenon
