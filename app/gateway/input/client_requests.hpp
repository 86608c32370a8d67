// Requests to a client of the handshake era.
#pragma once

#include <map>
#include <optional>
#include <tenon/mcp/json_rpc.hpp>
#include <tenon/mutex.hpp>

#include "gateway/sessions/channel.hpp"

namespace tenon::gateway {

/// They go out under ids of the gateway's own, whatever ids the servers chose.
class ClientRequests {
 public:
  /// Returns the client's result, or throws its error.
  std::string ask(Channel& channel, std::string_view method, json::View params, Call call, Millis patience);

  /// One that nobody waits for is dropped.
  void take_response(const mcp::Envelope& response);

  /// Fails the open questions, and all later ones.
  void close();

 private:
  struct Response {
    bool is_error;
    std::string body;
  };

  Mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, std::optional<Response>> open_ TENON_GUARDED_BY(mutex_);
  int64_t last_id_ TENON_GUARDED_BY(mutex_) = 0;
  bool closed_ TENON_GUARDED_BY(mutex_) = false;
};

Error unanswered(std::string_view method);

}  // namespace tenon::gateway
