#include "route.hpp"

#include <cctype>

namespace tenon::a2a {
namespace {

struct Operation {
  std::string_view method;
  std::string_view legacy_method;
  std::string_view verb;
  std::string path;
};

Request compose(const Route& route, const Operation& operation, json::Object params) {
  const bool legacy = is_legacy(route.dialect);
  const bool has_tenant = !legacy && !route.tenant.empty();
  if (is_rpc(route.dialect)) {
    json::Object call;
    call.add("jsonrpc", "2.0").add("id", 1).add("method", legacy ? operation.legacy_method : operation.method);
    call.add("params", params.add_if(has_tenant, "tenant", route.tenant));
    return {"POST", route.url.text(), call.take(), route.dialect};
  }
  std::string prefix = legacy ? "/v1" : "";
  if (has_tenant) prefix = '/' + path_segment(route.tenant);
  return {operation.verb, beneath(route.url, prefix + operation.path).text(),
          operation.verb == "GET" ? "" : params.take(), route.dialect};
}

}  // namespace

Request send_request(const Route& route, json::View message, Delivery delivery) {
  json::Object params;
  params.add("message", message);
  if (delivery == Delivery::stream) {
    Request request = compose(route, {"SendStreamingMessage", "message/stream", "POST", "/message:stream"}, params);
    request.streams = true;
    return request;
  }
  const bool waits = delivery == Delivery::when_done;
  json::Object configuration;
  if (is_legacy(route.dialect)) {
    configuration.add("blocking", waits);
  } else {
    configuration.add("returnImmediately", !waits);
  }
  params.add("configuration", configuration);
  return compose(route, {"SendMessage", "message/send", "POST", "/message:send"}, std::move(params));
}

Request get_request(const Route& route, std::string_view task_id) {
  return compose(route, {"GetTask", "tasks/get", "GET", "/tasks/" + path_segment(task_id)},
                 json::Object().add("id", task_id));
}

Request cancel_request(const Route& route, std::string_view task_id) {
  return compose(route, {"CancelTask", "tasks/cancel", "POST", "/tasks/" + path_segment(task_id) + ":cancel"},
                 json::Object().add_if(is_rpc(route.dialect), "id", task_id));
}

Url beneath(Url base, std::string_view path) {
  const size_t kept = base.path().find_last_not_of('/') + 1;
  base.target.replace(kept, base.path().size() - kept, path);
  return base;
}

std::string path_segment(std::string_view text) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string segment;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x80 && (std::isalnum(byte) != 0 || c == '-' || c == '_' || c == '.')) {
      segment += c;
    } else {
      segment += {'%', hex[byte / 16], hex[byte % 16]};
    }
  }
  return segment;
}

}  // namespace tenon::a2a
