// JSON-RPC envelopes.
#pragma once

#include <string>
#include <string_view>
#include <tenon/export.hpp>
#include <tenon/json.hpp>

namespace tenon::mcp {

/// The parts of one message, found in a single pass. It borrows the text.
struct TENON_API Envelope {
  explicit Envelope(json::View message);

  bool is_request() const { return method.is_string() && id; }
  bool is_notification() const { return method.is_string() && !id; }
  bool is_response() const { return !method && (result.exists() || error) && (id.exists() || marked); }

  bool marked = false;  ///< It has a "jsonrpc" member.
  json::View id, method, params, result, error;
};

/// Each gives a single line.
TENON_API std::string request_text(int64_t id, std::string_view method, json::View params);
TENON_API std::string notification_text(std::string_view method, json::View params);
TENON_API std::string result_text(json::View id, json::View result);
TENON_API std::string error_text(json::View id, const Error& error);

/// Status::remote, with `error_object` as its detail.
TENON_API Error remote_error(json::View error_object, int http_status = 0);

}  // namespace tenon::mcp
