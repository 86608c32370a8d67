// MCP's revisions, log levels, error codes and `_meta` keys.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tenon/json.hpp>

namespace tenon::mcp {

/// The revision without a handshake.
inline constexpr std::string_view stateless_revision = "2026-07-28";

/// Those that open with `initialize`, newest first.
inline constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                                     "2024-11-05"};

/// From the most verbose to the least.
inline constexpr std::array<std::string_view, 8> log_levels{"debug", "info",     "notice", "warning",
                                                            "error", "critical", "alert",  "emergency"};

namespace code {
inline constexpr int64_t parse_error = -32700;
inline constexpr int64_t invalid_request = -32600;
inline constexpr int64_t method_not_found = -32601;
inline constexpr int64_t invalid_params = -32602;
inline constexpr int64_t internal_error = -32603;
inline constexpr int64_t resource_not_found = -32002;
inline constexpr int64_t header_mismatch = -32020;
inline constexpr int64_t missing_capability = -32021;
inline constexpr int64_t unsupported_version = -32022;
inline constexpr int64_t url_elicitation_required = -32042;
}  // namespace code

namespace meta {
inline constexpr std::string_view protocol_version = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view client_capabilities = "io.modelcontextprotocol/clientCapabilities";
inline constexpr std::string_view client_info = "io.modelcontextprotocol/clientInfo";
inline constexpr std::string_view server_info = "io.modelcontextprotocol/serverInfo";
inline constexpr std::string_view subscription_id = "io.modelcontextprotocol/subscriptionId";
inline constexpr std::string_view log_level = "io.modelcontextprotocol/logLevel";
}  // namespace meta

/// The JSON-RPC code, if the other side answered with one.
inline std::optional<int64_t> code_of(const Error& error) {
  return error.status == Status::remote ? json::View(error.detail)["code"].integer() : std::nullopt;
}

inline bool is_unknown_method(const Error& error) {
  return error.status == Status::unsupported || code_of(error) == code::method_not_found;
}

}  // namespace tenon::mcp
