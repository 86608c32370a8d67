// MCP Apps: the extension by which a tool comes with a page that the client shows.
#pragma once

#include <algorithm>
#include <tenon/json.hpp>

namespace tenon::mcp::apps {

inline constexpr std::string_view extension = "io.modelcontextprotocol/ui";
inline constexpr std::string_view uri_scheme = "ui://";

inline bool is_offered_in(json::View client_capabilities) {
  return client_capabilities["extensions"][extension].is_object();
}

/// `whom` is "model" or "app". A tool that does not say is visible to both.
inline bool is_visible_to(std::string_view whom, json::View tool) {
  const json::View visibility = tool["_meta"]["ui"]["visibility"];
  if (visibility.is_string()) return visibility.is(whom);
  return !visibility.is_array() || std::ranges::count(visibility.texts(), whom) > 0;
}

/// Whether the tool has a page, or is called only by one.
inline bool belongs_to_app(json::View tool) {
  const json::View meta = tool["_meta"];
  return meta["ui"]["resourceUri"] || meta["ui/resourceUri"] || !is_visible_to("model", tool);
}

}  // namespace tenon::mcp::apps
