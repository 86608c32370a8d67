// The HTTP headers that repeat parts of a stateless request. A proxy may have trusted them, so they must be true.
#pragma once

#include "gateway/request.hpp"

namespace tenon::gateway {

/// Checks MCP-Protocol-Version, Mcp-Method and Mcp-Name, and that the revision is the stateless one.
void check_standard_headers(const HttpExchange& exchange, const mcp::Envelope& message, json::View meta);

/// Checks Mcp-Param-*.
void check_param_headers(const Request& request, const Tool& tool);

}  // namespace tenon::gateway
