// JSON-RPC envelopes.
#pragma once

#include <string>
#include <string_view>
#include <tenon/json.hpp>

namespace tenon::mcp {

/// The parts of one message, found in a single pass. It borrows the text.
struct Envelope {
  explicit Envelope(json::View message);

  bool is_request() const { return method.is_string() && id; }
  bool is_notification() const { return method.is_string() && !id; }
  bool is_response() const { return !method && (result.exists() || error) && (id.exists() || marked); }

  bool marked = false;  ///< It has a "jsonrpc" member.
  json::View id, method, params, result, error;
};

/// Each gives a single line.
std::string request_text(int64_t id, std::string_view method, json::View params);
std::string notification_text(std::string_view method, json::View params);
std::string result_text(json::View id, json::View result);
std::string error_text(json::View id, const Error& error);

/// Status::remote, with `error_object` as its detail.
Error remote_error(json::View error_object, int http_status = 0);

}  // namespace tenon::mcp
