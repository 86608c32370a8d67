// All that the gateway's clients can use up. Each limit has a share for each token, whose name is its holder.
#pragma once

#include <memory>
#include <tenon/settings.hpp>

#include "gateway/limits/shared_limit.hpp"
#include "gateway/limits/unsent_replies.hpp"

namespace tenon::gateway {

/// A message up to this size takes no room of its own, since the number of requests bounds such messages.
inline constexpr size_t max_uncounted_bytes = size_t{8} << 10U;
inline constexpr size_t max_small_message_bytes = size_t{256} << 10U;
/// The replies to a batch are kept until its last request is done. Once they are this long, the rest are errors.
inline constexpr size_t max_batch_reply_bytes = size_t{16} << 20U;

/// The room that a message takes, which all who keep its bytes share. Null if it needs none.
using MessageRoom = std::shared_ptr<const SharedLimit::Hold>;

/// The limits of one gateway. Thread-safe.
struct Limits {
  using Unit = SharedLimit::Unit;
  static constexpr size_t mebibyte = size_t{1} << 20U;

  Limits() { configure({}); }

  /// Applies the settings that are read only at the start.
  void configure(const GatewaySettings& settings);

  /// Sets `requests`, and `answers` in proportion.
  void set_max_requests(size_t count);
  static size_t answers_beside(size_t requests);

  /// Says whether there is more than one token.
  void set_shared(bool is_shared);

  /// Waits for room for a client's message until `call` ends, and then throws. Small ones never wait for large ones.
  MessageRoom room_for_message(std::string_view holder, size_t bytes, Call call);

  /// Each holds a connection.
  SharedLimit requests{"running requests and streams (gateway.max_connections)", Unit::places, 0};
  /// Further connections, on which a token with no place in `requests` can still answer and cancel.
  SharedLimit answers{"open connections (gateway.max_connections)", Unit::places, 0};
  /// Calls that have a task beside that of any connection: those of HTTP+SSE, and those that can be suspended.
  SharedLimit background_calls{"calls that are running or wait for an answer (gateway.max_connections)", Unit::places,
                               0};
  SharedLimit sessions{"sessions in use (gateway.max_sessions)", Unit::places, 0};
  SharedLimit clients_without_session{"clients without a session (gateway.max_sessions)", Unit::places, 0};

  /// Bodies that are arriving in chunks, each of which may turn out to have `max_body_bytes`.
  SharedLimit unsized_bodies{"requests arriving without a Content-Length", Unit::places, 4};
  SharedLimit small_messages{"bytes of requests in flight", Unit::bytes, 32 * mebibyte};
  SharedLimit large_messages{"bytes of large requests in flight", Unit::bytes, 0};
  SharedLimit large_replies{"bytes of replies that wait to be read", Unit::bytes, 64 * mebibyte};
  SharedLimit notifications{"bytes of notifications that wait to be read", Unit::bytes, 16 * mebibyte};
  SharedLimit subscriptions{"subscriptions", Unit::bytes, 16 * mebibyte};

  UnsentReplies unsent_replies{large_replies};
};

/// What a request fails with in place of std::bad_alloc.
Error no_memory_for_request();

}  // namespace tenon::gateway
