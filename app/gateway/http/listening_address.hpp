#pragma once

#include <string_view>
#include <tenon/settings.hpp>
#include <tenon/url.hpp>

namespace tenon::gateway {

inline constexpr std::string_view mcp_path = "/mcp";

/// `[HOST:]PORT` as the URL of the MCP endpoint there. The port may be 0. Throws Status::invalid.
Url listening_address(std::string_view written, const GatewaySettings& settings);

/// Where a client on this machine reaches it: a host that stands for every interface becomes loopback.
Url reachable(Url address);

}  // namespace tenon::gateway
