#include "catalog/schema/keywords.hpp"

#include <string>
#include <string_view>
#include <unordered_map>

namespace tenon::schema {

Holds value_of(json::View keyword) {
  static const std::unordered_map<std::string_view, Holds> keywords{{"type", Holds::types},
                                                                    {"description", Holds::string},
                                                                    {"title", Holds::string},
                                                                    {"format", Holds::string},
                                                                    {"pattern", Holds::string},
                                                                    {"$schema", Holds::string},
                                                                    {"$ref", Holds::string},
                                                                    {"$id", Holds::string},
                                                                    {"$anchor", Holds::string},
                                                                    {"$comment", Holds::string},
                                                                    {"$dynamicRef", Holds::string},
                                                                    {"$dynamicAnchor", Holds::string},
                                                                    {"contentEncoding", Holds::string},
                                                                    {"contentMediaType", Holds::string},
                                                                    {"properties", Holds::schema_map},
                                                                    {"patternProperties", Holds::schema_map},
                                                                    {"$defs", Holds::schema_map},
                                                                    {"definitions", Holds::schema_map},
                                                                    {"dependentSchemas", Holds::schema_map},
                                                                    {"required", Holds::names},
                                                                    {"items", Holds::items},
                                                                    {"enum", Holds::choices},
                                                                    {"additionalProperties", Holds::schema},
                                                                    {"additionalItems", Holds::schema},
                                                                    {"unevaluatedProperties", Holds::schema},
                                                                    {"unevaluatedItems", Holds::schema},
                                                                    {"propertyNames", Holds::schema},
                                                                    {"contains", Holds::schema},
                                                                    {"contentSchema", Holds::schema},
                                                                    {"not", Holds::schema},
                                                                    {"if", Holds::schema},
                                                                    {"then", Holds::schema},
                                                                    {"else", Holds::schema},
                                                                    {"anyOf", Holds::schema_list},
                                                                    {"oneOf", Holds::schema_list},
                                                                    {"allOf", Holds::schema_list},
                                                                    {"prefixItems", Holds::schema_list},
                                                                    {"minimum", Holds::number},
                                                                    {"maximum", Holds::number},
                                                                    {"exclusiveMinimum", Holds::exclusive_bound},
                                                                    {"exclusiveMaximum", Holds::exclusive_bound},
                                                                    {"multipleOf", Holds::divisor},
                                                                    {"minLength", Holds::count},
                                                                    {"maxLength", Holds::count},
                                                                    {"minItems", Holds::count},
                                                                    {"maxItems", Holds::count},
                                                                    {"minProperties", Holds::count},
                                                                    {"maxProperties", Holds::count},
                                                                    {"minContains", Holds::count},
                                                                    {"maxContains", Holds::count},
                                                                    {"uniqueItems", Holds::boolean},
                                                                    {"readOnly", Holds::boolean},
                                                                    {"writeOnly", Holds::boolean},
                                                                    {"deprecated", Holds::boolean},
                                                                    {"nullable", Holds::boolean},
                                                                    {"examples", Holds::array},
                                                                    {"dependencies", Holds::dependencies},
                                                                    {"dependentRequired", Holds::names_map}};
  const auto found = keywords.find(keyword.text());
  return found == keywords.end() ? Holds::anything : found->second;
}

}  // namespace tenon::schema
