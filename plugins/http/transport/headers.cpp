#include "headers.hpp"

#include <algorithm>
#include <tenon/base64.hpp>
#include <tenon/sdk/event_stream.hpp>

namespace tenon::http {
namespace {

constexpr std::string_view version_header = "MCP-Protocol-Version";

/// `value` itself if a header can carry it unchanged, and else its Base64 between two marks.
std::string mirrored_value(std::string_view value) {
  constexpr std::string_view opening = "=?base64?";
  constexpr std::string_view closing = "?=";
  const bool printable = std::all_of(value.begin(), value.end(), [](char c) { return c >= ' ' && c <= '~'; });
  const bool padded = value.starts_with(' ') || value.ends_with(' ');
  const bool looks_encoded = value.starts_with(opening) && value.ends_with(closing);
  if (printable && !padded && !looks_encoded) return std::string(value);
  return std::string(opening).append(to_base64(value)).append(closing);
}

}  // namespace

Pairs session_headers(const McpSession& session) {
  Pairs headers;
  if (!session.id.empty()) headers.emplace_back(session_header, session.id);
  if (!session.protocol_version.empty()) headers.emplace_back(version_header, session.protocol_version);
  return headers;
}

Pairs message_headers(const Message& message, std::string session_id) {
  Pairs headers;
  headers.reserve((message.stateless ? 5 : 4) + message.params.size());
  if (!session_id.empty()) headers.emplace_back(session_header, std::move(session_id));
  if (!message.protocol_version.empty()) headers.emplace_back(version_header, message.protocol_version);
  headers.emplace_back("Content-Type", "application/json");
  headers.emplace_back("Accept", "application/json, text/event-stream");
  if (!message.stateless) return headers;

  if (!message.method.empty()) headers.emplace_back("Mcp-Method", message.method);
  if (!message.name.empty()) headers.emplace_back("Mcp-Name", mirrored_value(message.name));
  for (const auto& [name, value] : message.params) headers.emplace_back("Mcp-Param-" + name, mirrored_value(value));
  return headers;
}

Pairs stream_headers(const McpSession& session, std::string_view last_event_id) {
  Pairs headers = session_headers(session);
  headers.emplace_back("Accept", sdk::event_stream_type);
  if (!last_event_id.empty()) headers.emplace_back("Last-Event-ID", last_event_id);
  return headers;
}

}  // namespace tenon::http
