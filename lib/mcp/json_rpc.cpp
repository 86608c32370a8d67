#include <fmt/core.h>

#include <tenon/mcp/json_rpc.hpp>
#include <tenon/mcp/protocol.hpp>

#include "base/strings.hpp"
#include "mcp/message_text.hpp"

namespace tenon::mcp {
namespace {

json::Object new_message() {
  json::Object message;
  message.add("jsonrpc", "2.0");
  return message;
}

std::string line_of(json::Object& message) { return on_one_line(message.take()); }

}  // namespace

Envelope::Envelope(json::View message) {
  message.each_member([&](json::View key, json::View value) {
    if (key.is("jsonrpc")) marked = true;
    if (key.is("id")) id = value;
    if (key.is("method")) method = value;
    if (key.is("params")) params = value;
    if (key.is("result")) result = value;
    if (key.is("error")) error = value;
  });
}

std::string request_text(int64_t id, std::string_view method, json::View params) {
  return line_of(new_message().add("id", id).add("method", method).add("params", params));
}

std::string notification_text(std::string_view method, json::View params) {
  return line_of(new_message().add("method", method).add("params", params));
}

std::string result_text(json::View id, json::View result) {
  constexpr size_t room_for_the_rest = 48;
  std::string text;
  text.reserve(id.raw().size() + result.raw().size() + room_for_the_rest);
  text += R"({"jsonrpc":"2.0")";
  if (id.exists()) text.append(R"(,"id":)").append(id.raw());
  if (result.exists()) text.append(R"(,"result":)").append(result.raw());
  text += '}';
  return on_one_line(std::move(text));
}

std::string error_text(json::View id, const Error& error) {
  if (code_of(error)) return line_of(new_message().add("id", id).add("error", json::View(error.detail)));
  int64_t number = code::internal_error;
  if (error.status == Status::unsupported) number = code::method_not_found;
  if (error.status == Status::invalid) number = code::invalid_params;
  return line_of(
      new_message().add("id", id).add("error", json::Object().add("code", number).add("message", error.message)));
}

Error remote_error(json::View error_object, int http_status) {
  constexpr size_t longest_message = 4096;
  std::string message = excerpt(error_object["message"].text(error_object.raw()), longest_message);
  const std::optional<int64_t> number = error_object["code"].integer();
  const std::vector<std::string> supported = error_object["data"]["supported"].texts();
  if (number == code::unsupported_version && !supported.empty()) {
    message += fmt::format(": the server speaks {}, and Tenon {} to {}", excerpt(joined(supported), 200),
                           handshake_revisions.back(), stateless_revision);
  }
  Error error(Status::remote, number ? fmt::format("{} (JSON-RPC error {})", message, *number) : message);
  // Without the status, the code may be a tool's own, passed on from elsewhere after it ran.
  error.not_run = number == code::header_mismatch && http_status == 400;
  return std::move(error).with_detail(std::string(error_object.raw()), http_status);
}

}  // namespace tenon::mcp
