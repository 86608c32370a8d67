// Members of a result that servers also send under another name, as Python's field names, or in another place.
#pragma once

#include <string>
#include <string_view>
#include <tenon/json.hpp>

namespace tenon {

/// A tool result's `isError`, or else its `is_error`.
inline json::View error_flag_of(json::View result) {
  // One pass, since the content may be megabytes long.
  json::View flag;
  json::View misnamed;
  result.each_member([&](json::View key, json::View value) {
    if (key.is("isError")) flag = value;
    if (key.is("is_error")) misnamed = value;
  });
  return flag ? flag : misnamed;
}

/// The media type of a block or of a resource's contents: its `mimeType`, its `mime_type`, or the type in its `data:`
/// URL. Empty if it states none.
inline std::string media_type_of(json::View content) {
  for (const char* key : {"mimeType", "mime_type"}) {
    if (std::string type = content[key].text(); !type.empty()) return type;
  }
  constexpr std::string_view scheme = "\"data:";
  constexpr size_t longest_type = 100;
  for (const char* key : {"data", "blob"}) {
    const std::string_view url = content[key].raw();
    if (!url.starts_with(scheme)) continue;
    const std::string_view start = url.substr(scheme.size(), longest_type);
    const size_t end = start.find_first_of(";,");
    if (end == std::string_view::npos) continue;
    std::string type(start.substr(0, end));
    std::erase(type, '\\');  // PHP escapes the slash
    return type;
  }
  return {};
}

}  // namespace tenon
