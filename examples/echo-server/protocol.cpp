#include "protocol.hpp"

#include <algorithm>
#include <array>
#include <tenon/json.hpp>

#include "tools.hpp"

namespace echo_server {
namespace {

namespace json = tenon::json;

constexpr std::array<std::string_view, 1> stateless_revisions{"2026-07-28"};
constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr std::string_view revision_key = "io.modelcontextprotocol/protocolVersion";
constexpr int cache_for_ms = 3'600'000;

enum ErrorCode {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  unsupported_revision = -32022,
};

/// Thrown to answer a request with a JSON-RPC error.
struct RpcError {
  ErrorCode code;
  std::string message;
  json::Object data;
};

bool is_among(const auto& revisions, json::View revision) {
  return std::ranges::any_of(revisions, [&](std::string_view known) { return revision.is(known); });
}

json::Object server_info() {
  return json::Object().add("name", "tenon-echo-server").add("version", ECHO_SERVER_VERSION);
}

json::Object capabilities() { return json::Object().add("tools", json::Object()); }

json::Object serve_tools(const std::string& method, json::View params) {
  if (method == "tools/list") return json::Object().add("tools", describe_tools());
  if (method != "tools/call") throw RpcError{method_not_found, "Unknown method: " + method};
  const std::string name = params["name"].text();
  auto result = call_tool(name, params["arguments"]);
  if (!result) throw RpcError{invalid_params, "Unknown tool: " + name};
  return std::move(*result);
}

/// Up to 2025-11-25, a client opens with `initialize`.
json::Object serve_handshake_era(const std::string& method, json::View params) {
  if (method == "ping") return {};
  if (method != "initialize") return serve_tools(method, params);
  const json::View wanted = params["protocolVersion"];
  return json::Object()
      .add("protocolVersion",
           is_among(handshake_revisions, wanted) ? wanted.text() : std::string(handshake_revisions.front()))
      .add("capabilities", capabilities())
      .add("serverInfo", server_info());
}

/// From 2026-07-28, every request names its revision.
json::Object serve_stateless_era(const std::string& method, json::View params) {
  const json::View meta = params["_meta"];
  if (!is_among(stateless_revisions, meta[revision_key])) {
    throw RpcError{unsupported_revision, "Unsupported protocol version",
                   json::Object().add("supported", stateless_revisions).add("requested", meta[revision_key])};
  }
  if (!meta["io.modelcontextprotocol/clientCapabilities"].is_object()) {
    throw RpcError{invalid_params, "_meta lacks the client's capabilities"};
  }

  json::Object result;
  if (method == "server/discover") {
    result.add("supportedVersions", stateless_revisions).add("capabilities", capabilities());
  } else {
    result = serve_tools(method, params);
  }
  if (method != "tools/call") result.add("ttlMs", cache_for_ms).add("cacheScope", "public");
  result.add("resultType", "complete");
  result.add("_meta", json::Object().add("io.modelcontextprotocol/serverInfo", server_info()));
  return result;
}

json::Object envelope(json::View id) { return json::Object().add("jsonrpc", "2.0").add("id", id); }

std::string error_reply(json::View id, const RpcError& failure) {
  json::Object error;
  error.add("code", static_cast<int>(failure.code)).add("message", failure.message);
  error.add_if(!failure.data.empty(), "data", failure.data);
  return envelope(id).add("error", error).take();
}

}  // namespace

std::optional<std::string> reply_to(std::string_view message) {
  if (!json::is_valid(message)) return error_reply({}, {parse_error, "The message is not JSON"});
  const json::View request(message);
  const json::View id = request["id"];
  const json::View method = request["method"];
  if (!method.is_string()) return error_reply(id, {invalid_request, "Expected one object with a method"});
  if (!id.exists()) return std::nullopt;

  const json::View params = request["params"];
  const auto serve = params["_meta"][revision_key] ? serve_stateless_era : serve_handshake_era;
  try {
    return envelope(id).add("result", serve(method.text(), params)).take();
  } catch (const RpcError& failure) {
    return error_reply(id, failure);
  }
}

}  // namespace echo_server
