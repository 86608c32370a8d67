#include "gateway/http/mirrored_headers.hpp"

#include <tenon/base64.hpp>
#include <tenon/mcp/header_params.hpp>

#include "gateway/errors.hpp"
#include "gateway/sessions/revisions.hpp"

namespace tenon::gateway {
namespace {

Error header_mismatch(std::string_view header, std::string_view fault) {
  return rpc_error(mcp::code::header_mismatch, "Header mismatch: " + std::string(header) + ' ' + std::string(fault),
                   http_status::bad_request);
}

std::string decoded_header(std::string_view header, std::string_view value) {
  constexpr std::string_view opening = "=?base64?";
  constexpr std::string_view closing = "?=";
  if (std::any_of(value.begin(), value.end(), [](unsigned char c) { return c > '~'; }))
    throw header_mismatch(header, "is not ASCII");
  if (!value.starts_with(opening) || !value.substr(opening.size()).ends_with(closing)) return std::string(value);
  auto decoded = from_base64(value.substr(opening.size(), value.size() - opening.size() - closing.size()));
  if (!decoded) throw header_mismatch(header, "is not valid Base64");
  return std::move(*decoded);
}

void require_mirrored(std::string_view header, std::string_view value, std::string_view in_body) {
  if (value != in_body) throw header_mismatch(header, value.empty() ? "is missing" : "differs from the body");
}

json::View name_in(const mcp::Envelope& message) {
  if (message.method.is("tools/call") || message.method.is("prompts/get")) return message.params["name"];
  if (message.method.is("resources/read")) return message.params["uri"];
  return message.method.text().starts_with("tasks/") ? message.params["taskId"] : json::View();
}

void check_param_header(const mcp::HeaderParam& param, json::View arguments, const Pairs& headers) {
  const std::string header = "Mcp-Param-" + param.name;
  const Pairs expected = mcp::header_values({param}, arguments);
  json::View argument = arguments;
  for (const std::string& name : param.path) argument = argument[name];

  bool is_present = false;
  for (const auto& [name, encoded] : headers) {
    if (!equal_ignoring_case(name, header)) continue;
    is_present = true;
    if (expected.empty()) throw header_mismatch(header, "has no value in the body");
    const std::string value = decoded_header(header, encoded);
    if (argument.number() && argument.number() == json::View(value).number()) continue;
    require_mirrored(header, value, expected.front().second);
  }
  if (!is_present && !expected.empty()) throw header_mismatch(header, "is missing");
}

}  // namespace

void check_standard_headers(const HttpExchange& exchange, const mcp::Envelope& message, json::View meta) {
  const std::string revision = stated_revision(meta);
  require_mirrored("MCP-Protocol-Version", exchange.header("MCP-Protocol-Version"), revision);
  require_stateless_revision(revision);
  require_mirrored("Mcp-Method", exchange.header("Mcp-Method"), message.method.text());
  if (const json::View name = name_in(message); name.is_string())
    require_mirrored("Mcp-Name", decoded_header("Mcp-Name", exchange.header("Mcp-Name")), name.text());
}

void check_param_headers(const Request& request, const Tool& tool) {
  if (tool.definition.find("x-mcp-header") == std::string::npos) return;
  std::vector<mcp::HeaderParam> params;
  try {
    params = mcp::header_params_of(tool.input_schema());
  } catch (const Error&) {
    return;  // no client mirrors an annotation that breaks the rules
  }
  const Pairs headers = request.headers();
  for (const mcp::HeaderParam& param : params) check_param_header(param, request.params["arguments"], headers);
}

}  // namespace tenon::gateway
