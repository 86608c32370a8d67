// Reading the content of a result whose server did not keep to MCP's types.
#pragma once

#include <string>
#include <tenon/json/coerce.hpp>

namespace tenon::guard {

/// Calls `visit(View item)` for each item that is not null. A single value counts as an array of one.
template <class Visit>
void each_loose_item(json::View items, const Visit& visit) {
  const json::Edit array = json::as_array(items);
  array.view(items).each_item([&](json::View item) {
    if (item) visit(item);
  });
}

/// The text of a block or of a resource's contents, which may be a bare string, or have JSON as its `text`.
inline std::string loose_text(json::View content) {
  const json::View text = content.is_string() ? content : content["text"];
  return text ? text.text(text.raw()) : "";
}

inline bool loose_flag(json::View value) {
  const json::Edit flag = json::as_boolean(value);
  return flag.view(value).flag();
}

}  // namespace tenon::guard
