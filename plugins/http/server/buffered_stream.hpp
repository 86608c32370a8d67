#pragma once

#include <memory>
#include <string>

#include "client/stream.hpp"

namespace tenon::http::server {

/// A BufferedStream reads and writes a client's socket, with a buffer for input and a time limit on every wait.
class BufferedStream {
 public:
  /// A cancellation that stems from `connection` ends no wait. The socket itself tells whether the client is gone,
  /// and one that closed only its sending half can still be read from and answered.
  BufferedStream(std::unique_ptr<client::Stream> stream, Millis io_timeout, Call connection);

  /// Waits until there is input. False if the client left or stayed idle for longer than `timeout`.
  [[gnu::noinline]] bool await_request(Millis timeout);

  /// Adds to the input. False at its end.
  bool receive(Call call);

  void send(std::string_view bytes, Call call);

  /// Ends the output and discards input for a moment: closing over unread bytes could destroy the response.
  [[gnu::noinline]] void linger();

  std::string input;  ///< Received, and not yet parsed.

 private:
  void wait(client::Ready wanted, Millis limit, Call call) const;

  std::unique_ptr<client::Stream> stream_;
  Millis io_timeout_;
  Call connection_;
};

}  // namespace tenon::http::server
