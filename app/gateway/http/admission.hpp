// Decides whether the gateway has room for an HTTP request, before its body is read.
#pragma once

#include <optional>
#include <tenon/mcp/json_rpc.hpp>
#include <tenon/services/http_server.hpp>

#include "gateway/limits/limits.hpp"

namespace tenon::gateway {

/// Returns the size of the request's body, or nothing if it comes in chunks.
std::optional<size_t> announced_body_bytes(const HttpExchange& exchange);

/// An Admission is what one HTTP request holds of its token's limits. A token that may start no more requests is still
/// let in, for what its running calls need.
class Admission {
 public:
  /// Throws if there is no room even for that. `holder` is borrowed.
  Admission(Limits& limits, std::string_view holder);

  /// Throws if the token may start no more requests.
  void require_place() const;
  /// The same, unless `message` is a ping, an answer or a notification.
  void require_place_for(const mcp::Envelope& message) const;

  /// Has the exchange read its body, once there is room. Throws if there is none within `patience`.
  MessageRoom receive_body(const HttpExchange& exchange, Millis patience) const;

 private:
  Limits& limits_;
  const std::string_view holder_;
  const SharedLimit::Hold place_;
  const SharedLimit::Hold place_for_answer_;
};

}  // namespace tenon::gateway
