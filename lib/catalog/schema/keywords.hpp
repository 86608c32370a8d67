// JSON Schema's keywords, from draft 4 to 2020-12.
#pragma once

#include <cstdint>
#include <tenon/json/edit.hpp>

namespace tenon::schema {

/// What a keyword's value is.
enum class ValueKind : uint8_t {
  anything,
  schema,
  schema_list,
  schema_map,
  items,         ///< A schema, or a list of them for a tuple before 2020-12.
  dependencies,  ///< By name, a schema or a list of names.
  names,
  names_map,
  types,
  choices,
  array,
  string,
  boolean,
  number,
  exclusive_bound,  ///< A number, or a boolean in draft 4.
  divisor,
  count,
};

ValueKind value_kind_of(json::View keyword);

/// Applies `Edit edit(View subschema)` to the schemas directly inside one keyword of a repaired schema.
template <class EditSchema>
json::Edit edit_subschemas(json::View keyword, json::View value, const EditSchema& edit) {
  switch (value_kind_of(keyword)) {
    case ValueKind::schema: return edit(value);
    case ValueKind::schema_list:
    case ValueKind::items: return value.is_array() ? json::edit_items(value, edit) : edit(value);
    case ValueKind::schema_map:
    case ValueKind::dependencies:
      return json::edit_members(
          value, [&](json::View, json::View inner) { return inner.is_array() ? json::Edit() : edit(inner); });
    default: return {};
  }
}

}  // namespace tenon::schema
