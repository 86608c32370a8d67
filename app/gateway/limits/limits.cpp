#include "gateway/limits/limits.hpp"

#include <algorithm>

#include "gateway/errors.hpp"

namespace tenon::gateway {

void Limits::configure(const GatewaySettings& settings) {
  // The event loop has room for about 30,000 tasks, of which connections may take 21,000.
  constexpr size_t most_background_calls = 8000;
  set_max_requests(settings.max_connections);
  background_calls.set_limit(std::min(settings.max_connections, most_background_calls));
  large_messages.set_limit(std::max(settings.max_body_bytes, 64 * mebibyte));
}

void Limits::set_max_requests(size_t count) {
  requests.set_limit(count);
  answers.set_limit(answers_beside(count));
}

size_t Limits::answers_beside(size_t requests) { return std::clamp<size_t>(requests / 20, 8, 1000); }

void Limits::set_shared(bool is_shared) {
  for (SharedLimit* limit :
       {&requests, &answers, &background_calls, &sessions, &clients_without_session, &unsized_bodies, &small_messages,
        &large_messages, &large_replies, &notifications, &subscriptions})
    limit->set_shared(is_shared);
}

MessageRoom Limits::room_for_message(std::string_view holder, size_t bytes, Call call) {
  if (bytes <= max_uncounted_bytes) return nullptr;
  SharedLimit& limit = bytes <= max_small_message_bytes ? small_messages : large_messages;
  return std::make_shared<const SharedLimit::Hold>(limit.take_in_turn(holder, bytes, call));
}

Error no_memory_for_request() {
  return rpc_error(mcp::code::internal_error, "the gateway has no memory left for this request",
                   http_status::unavailable);
}

}  // namespace tenon::gateway
