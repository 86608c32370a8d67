#include "gateway/http/admission.hpp"

#include <charconv>

namespace tenon::gateway {

// The HTTP server has refused any other framing, and any length above max_body_bytes.
std::optional<size_t> announced_body_bytes(const HttpExchange& exchange) {
  const std::string_view length = exchange.header("Content-Length");
  if (length.empty() && !exchange.header("Transfer-Encoding").empty()) return std::nullopt;
  size_t bytes = 0;
  std::from_chars(length.data(), length.data() + length.size(), bytes);
  return bytes;
}

Admission::Admission(Limits& limits, std::string_view holder)
    : limits_(limits),
      holder_(holder),
      place_(limits.requests.try_take(holder)),
      place_for_answer_(place_ ? SharedLimit::Hold() : limits.answers.take(holder)) {}

void Admission::require_place() const {
  if (!place_) throw limits_.requests.refusal();
}

void Admission::require_place_for(const mcp::Envelope& message) const {
  if (place_ || !message.is_request() || message.method.is("ping")) return;
  const bool is_answer = message.params["requestState"] && message.params["inputResponses"];
  if (!is_answer) require_place();
}

MessageRoom Admission::receive_body(const HttpExchange& exchange, Millis patience) const {
  const std::optional<size_t> announced = announced_body_bytes(exchange);
  if (announced && *announced <= max_uncounted_bytes) return nullptr;
  if (announced) {
    MessageRoom room = limits_.room_for_message(holder_, *announced, CallScope(exchange.call(), patience));
    exchange.body();
    return room;
  }
  const SharedLimit::Hold turn = limits_.unsized_bodies.take_in_turn(holder_, 1, CallScope(exchange.call(), patience));
  const size_t bytes = exchange.body().size();
  return limits_.room_for_message(holder_, bytes, CallScope(exchange.call(), patience));
}

}  // namespace tenon::gateway
