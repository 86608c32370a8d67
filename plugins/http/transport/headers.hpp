// Functions that build the headers that MCP adds to an HTTP request.
#pragma once

#include <string>
#include <tenon/transport.hpp>

namespace tenon::http {

inline constexpr std::string_view session_header = "Mcp-Session-Id";

/// An McpSession is the session id and the protocol version from a handshake. Either may be empty.
struct McpSession {
  std::string id;
  std::string protocol_version;
};

Pairs session_headers(const McpSession& session);

/// For a POST of `message`.
Pairs message_headers(const Message& message, std::string session_id);

/// For a GET of a stream: a new one if `last_event_id` is empty.
Pairs stream_headers(const McpSession& session, std::string_view last_event_id);

}  // namespace tenon::http
