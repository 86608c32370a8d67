#pragma once

#include <atomic>
#include <optional>
#include <tenon/sdk/event_stream.hpp>
#include <tenon/transport.hpp>

#include "headers.hpp"
#include "remote.hpp"

namespace tenon::http {

/// The failure of a request that has reached the server, and whose answer can't be had.
Error outcome_unknown(const std::string& cause);

/// A ReplyReader reads the responses to one connection's requests, as JSON or as event streams. It is thread-safe.
class ReplyReader {
 public:
  explicit ReplyReader(const McpRemote& remote) : remote_(remote) {}

  /// Feeds `reply` from a 2xx response until it has its answer. With a `session`, a stream that is
  /// cut is taken up again. The request has reached the server, so no failure is marked not_run.
  /// Returns false if the response only acknowledges the request: it is empty, a 202 with no answer in
  /// it, or in a session a stream that ends properly with neither an answer nor an id to resume from.
  bool read(HttpResponse response, const std::optional<McpSession>& session, Receiver reply, Call call);

 private:
  bool read_json(HttpResponse& response, std::string_view start, Receiver reply, Call call);
  std::optional<std::string> read_events(sdk::EventStream& events, Receiver reply, Call call);
  void resume(const McpSession& session, sdk::SseCursor cursor, std::string cause, Receiver reply, Call call);
  void await_end(HttpResponse& response, Call call);

  McpRemote remote_;
  std::atomic<bool> has_heard_answer_ = false;   // which proves that this is the right transport
  std::atomic<unsigned> streams_left_open_ = 0;  // in a row
};

}  // namespace tenon::http
