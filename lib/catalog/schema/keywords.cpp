#include "catalog/schema/keywords.hpp"

#include <string>
#include <string_view>
#include <unordered_map>

namespace tenon::schema {

ValueKind value_kind_of(json::View keyword) {
  static const std::unordered_map<std::string_view, ValueKind> keywords{
      {"type", ValueKind::types},
      {"description", ValueKind::string},
      {"title", ValueKind::string},
      {"format", ValueKind::string},
      {"pattern", ValueKind::string},
      {"$schema", ValueKind::string},
      {"$ref", ValueKind::string},
      {"$id", ValueKind::string},
      {"$anchor", ValueKind::string},
      {"$comment", ValueKind::string},
      {"$dynamicRef", ValueKind::string},
      {"$dynamicAnchor", ValueKind::string},
      {"contentEncoding", ValueKind::string},
      {"contentMediaType", ValueKind::string},
      {"properties", ValueKind::schema_map},
      {"patternProperties", ValueKind::schema_map},
      {"$defs", ValueKind::schema_map},
      {"definitions", ValueKind::schema_map},
      {"dependentSchemas", ValueKind::schema_map},
      {"required", ValueKind::names},
      {"items", ValueKind::items},
      {"enum", ValueKind::choices},
      {"additionalProperties", ValueKind::schema},
      {"additionalItems", ValueKind::schema},
      {"unevaluatedProperties", ValueKind::schema},
      {"unevaluatedItems", ValueKind::schema},
      {"propertyNames", ValueKind::schema},
      {"contains", ValueKind::schema},
      {"contentSchema", ValueKind::schema},
      {"not", ValueKind::schema},
      {"if", ValueKind::schema},
      {"then", ValueKind::schema},
      {"else", ValueKind::schema},
      {"anyOf", ValueKind::schema_list},
      {"oneOf", ValueKind::schema_list},
      {"allOf", ValueKind::schema_list},
      {"prefixItems", ValueKind::schema_list},
      {"minimum", ValueKind::number},
      {"maximum", ValueKind::number},
      {"exclusiveMinimum", ValueKind::exclusive_bound},
      {"exclusiveMaximum", ValueKind::exclusive_bound},
      {"multipleOf", ValueKind::divisor},
      {"minLength", ValueKind::count},
      {"maxLength", ValueKind::count},
      {"minItems", ValueKind::count},
      {"maxItems", ValueKind::count},
      {"minProperties", ValueKind::count},
      {"maxProperties", ValueKind::count},
      {"minContains", ValueKind::count},
      {"maxContains", ValueKind::count},
      {"uniqueItems", ValueKind::boolean},
      {"readOnly", ValueKind::boolean},
      {"writeOnly", ValueKind::boolean},
      {"deprecated", ValueKind::boolean},
      {"nullable", ValueKind::boolean},
      {"examples", ValueKind::array},
      {"dependencies", ValueKind::dependencies},
      {"dependentRequired", ValueKind::names_map}};
  const auto found = keywords.find(keyword.text());
  return found == keywords.end() ? ValueKind::anything : found->second;
}

}  // namespace tenon::schema
