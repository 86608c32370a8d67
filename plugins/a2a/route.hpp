// The addresses of an A2A agent, and the requests to send there in each of A2A's four dialects.
#pragma once

#include <string>
#include <tenon/json.hpp>
#include <tenon/url.hpp>

namespace tenon::a2a {

/// A Dialect is a binding (JSON-RPC or HTTP+JSON) together with a version of A2A.
enum class Dialect { rpc_1_0, rpc_0_3, rest_1_0, rest_0_3 };

constexpr bool is_rpc(Dialect dialect) { return dialect == Dialect::rpc_1_0 || dialect == Dialect::rpc_0_3; }
constexpr bool is_legacy(Dialect dialect) { return dialect == Dialect::rpc_0_3 || dialect == Dialect::rest_0_3; }

/// A Route is one URL of an agent, with the dialect to speak there.
struct Route {
  Url url;
  Dialect dialect = Dialect::rpc_1_0;
  std::string tenant;

  bool operator==(const Route&) const = default;
};

/// A Request is an HTTP request to an agent, ready to send.
struct Request {
  std::string_view method;
  std::string url;
  std::string body;
  Dialect dialect;
  bool streams = false;
};

/// How the outcome of a message is to come back.
enum class Delivery { stream, at_once, when_done };

Request send_request(const Route& route, json::View message, Delivery delivery);
Request get_request(const Route& route, std::string_view task_id);
Request cancel_request(const Route& route, std::string_view task_id);

/// `path` beneath the path of `base`, whose query stays.
Url beneath(Url base, std::string_view path);

/// `text` as one segment of a path.
std::string path_segment(std::string_view text);

}  // namespace tenon::a2a
