// The gateway's own errors, and the words in which it reports a failure to a client.
#pragma once

#include <cstdint>
#include <string>
#include <tenon/json.hpp>
#include <tenon/mcp/protocol.hpp>
#include <tenon/roster.hpp>

namespace tenon::gateway {

namespace http_status {
inline constexpr int ok = 200;
inline constexpr int accepted = 202;
inline constexpr int bad_request = 400;
inline constexpr int not_found = 404;
inline constexpr int method_not_allowed = 405;
inline constexpr int not_acceptable = 406;
inline constexpr int request_timeout = 408;
inline constexpr int too_large = 413;
inline constexpr int unsupported_media_type = 415;
inline constexpr int unavailable = 503;
}  // namespace http_status

/// A JSON-RPC error of the gateway's own.
Error rpc_error(int64_t code, const std::string& message, int status = 0, json::View data = {});

Error invalid_request(const std::string& message, int status = http_status::bad_request);
Error unknown_method(std::string_view method);

/// Strips a UTF-8 byte order mark, which .NET and PowerShell put at the start of what they write.
std::string_view without_byte_order_mark(std::string_view text);

/// Throws a parse error unless `text` is JSON.
json::View parse_message(std::string_view text);

/// Returns the start of a client's text, cleaned so that an error can quote it.
std::string quotable(std::string_view text);

/// Returns the error's message, followed by what to do about it.
std::string message_with_hint(const Error& failure);

/// The JSON-RPC response. It has no id unless `id` is a string or a number: no revision allows null there.
std::string error_response(json::View id, const Error& error);

/// Returns the one word for the state of a server that has failed in this way.
inline std::string_view state_after(const Error& failure) {
  if (failure.status == Status::untrusted) return "untrusted";
  return failure.status == Status::auth_required ? "sign-in-needed" : "failed";
}

/// Returns the one word for a server's state, as /health, the panel and `tenon_status` show it.
inline std::string_view state_of(const ServerActivity& server, bool is_trusted) {
  if (!server.enabled) return "disabled";
  if (server.failure) return state_after(*server.failure);
  if (server.connections > 0) return "connected";
  return is_trusted ? "idle" : "untrusted";
}

}  // namespace tenon::gateway
