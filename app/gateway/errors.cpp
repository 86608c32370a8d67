#include "gateway/errors.hpp"

#include <tenon/mcp/json_rpc.hpp>
#include <tenon/model_errors.hpp>
#include <tenon/task.hpp>
#include <tenon/text.hpp>

namespace tenon::gateway {

Error rpc_error(int64_t code, const std::string& message, int status, json::View data) {
  return Error(Status::remote, message)
      .with_detail(json::Object().add("code", code).add("message", message).add("data", data).take(), status);
}

Error invalid_request(const std::string& message, int status) {
  return rpc_error(mcp::code::invalid_request, message, status);
}

Error unknown_method(std::string_view method) {
  return rpc_error(mcp::code::method_not_found, "Method not found: " + quotable(method));
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

json::View parse_message(std::string_view text) {
  text = without_byte_order_mark(text);
  try {
    tasks::offload_if_large(text.size(), [&] { json::check(text); });
  } catch (const Error& error) {
    throw rpc_error(mcp::code::parse_error, error.message, http_status::bad_request);
  }
  return json::View(text);
}

std::string quotable(std::string_view text) {
  constexpr size_t longest = 200;
  return printable(text.substr(0, longest));
}

std::string message_with_hint(const Error& failure) {
  const Error error = without_trust_instructions(failure);
  std::string text = error.server.empty() ? error.message : error.server + ": " + error.message;
  if (!error.hint.empty()) text += '\n' + error.hint;
  if (error.status == Status::auth_required && !error.detail.empty() && text.find(error.detail) == std::string::npos)
    text += "\nSign in at " + error.detail;
  return text;
}

std::string error_response(json::View id, const Error& error) {
  if (!id.is_string() && !id.is_number()) id = {};
  if (mcp::code_of(error)) return mcp::error_text(id, error);
  return mcp::error_text(
      id, Error(error.status == Status::not_found ? Status::invalid : error.status, message_with_hint(error)));
}

}  // namespace tenon::gateway
