#pragma once

#include <tenon/sdk/sse.hpp>
#include <tenon/transport.hpp>
#include <thread>

#include "headers.hpp"
#include "remote.hpp"

namespace tenon::http {

/// The GET stream on which a handshake-era server may speak unasked. It is optional, so no failure
/// here ends the connection.
class ServerStream {
 public:
  ServerStream(const McpRemote& remote, McpSession session, Receiver receiver, Call lifetime);
  ~ServerStream();
  ServerStream(const ServerStream&) = delete;
  ServerStream& operator=(const ServerStream&) = delete;

  /// A server drops what it has to say while this stream is not open, so the first call lets it go
  /// ahead. That takes a moment at most: some servers hold back the head until they have an event.
  void give_head_start(Call call);

 private:
  void keep_listening() noexcept;
  bool listen_once();
  void end_head_start();

  McpRemote remote_;
  McpSession session_;
  Receiver receiver_;
  sdk::SseCursor cursor_;
  CallScope listening_;
  CallScope head_start_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool answered_ = false;
  std::thread thread_;  // last, because it uses all the rest
};

}  // namespace tenon::http
