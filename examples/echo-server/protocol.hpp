// The server's side of MCP, in both eras. It keeps no state and knows no transport.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace echo_server {

/// The reply to one JSON-RPC message, or nothing if it calls for none. Batches are refused.
std::optional<std::string> reply_to(std::string_view message);

}  // namespace echo_server
