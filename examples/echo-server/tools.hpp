// The server's tools: echo and add.
#pragma once

#include <optional>
#include <tenon/json.hpp>

namespace echo_server {

/// The `tools` array of a tools/list result.
tenon::json::Array describe_tools();

/// A tools/call result, or nothing if no tool has that name.
std::optional<tenon::json::Object> call_tool(std::string_view name, tenon::json::View arguments);

}  // namespace echo_server
