#pragma once

#include <condition_variable>
#include <functional>
#include <tenon/mutex.hpp>
#include <tenon/sdk/event_stream.hpp>
#include <tenon/transport.hpp>
#include <thread>

#include "headers.hpp"
#include "open_posts.hpp"
#include "remote.hpp"

namespace tenon::http {

/// The GET stream on which a handshake-era server may speak unasked. It is optional, so no failure
/// here ends the connection.
class ServerStream {
 public:
  ServerStream(const McpRemote& remote, std::function<McpSession()> session, Receiver receiver, Call lifetime);
  ~ServerStream();
  ServerStream(const ServerStream&) = delete;
  ServerStream& operator=(const ServerStream&) = delete;

  /// A server drops what it has to say while this stream is not open, so the first call lets it go
  /// ahead. That takes a moment at most: some servers hold back the head until they have an event.
  void give_head_start(Call call);

  /// Whether the server has taken the GET, so that nothing that it sends from now on is lost.
  bool is_open();

  /// Waits until the request behind `reply` has been answered on this stream. False if there is no stream to be had.
  bool await_answer(Receiver reply, Call call);

  OpenPosts& open_posts() { return open_posts_; }

 private:
  void keep_listening() noexcept;
  bool listen_once();
  bool relay(sdk::EventStream& events);
  void note_attempt(bool opened);
  template <class Change>
  void announce(Change change);

  McpRemote remote_;
  std::function<McpSession()> session_;  // a server may change the id
  Receiver receiver_;
  OpenPosts open_posts_;
  sdk::SseCursor cursor_;
  CallScope listening_;
  CallScope head_start_;
  Mutex mutex_;
  std::condition_variable changed_;
  bool answered_ TENON_GUARDED_BY(mutex_) = false;
  int failed_attempts_ TENON_GUARDED_BY(mutex_) = 0;  // in a row
  bool has_given_up_ TENON_GUARDED_BY(mutex_) = false;
  uint64_t messages_ TENON_GUARDED_BY(mutex_) = 0;
  std::thread thread_;  // last, because it uses all the rest
};

}  // namespace tenon::http
