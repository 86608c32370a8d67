// A connection's bytes, with a time limit on every wait.
#pragma once

#include <memory>
#include <string>

#include "client/stream.hpp"

namespace tenon::http::server {

/// Another thread ends a wait by shutting the socket down.
class Wire {
 public:
  Wire(std::unique_ptr<client::Stream> stream, Millis idle_timeout, Millis io_timeout);

  /// Waits until there is input. False if the client left or stayed idle for too long.
  bool await_request();

  /// Adds to the input. False at its end.
  bool receive(Call call);

  void send(std::string_view bytes);

  /// Ends the output and discards input for a moment: closing over unread bytes could destroy the response.
  void linger();

  std::string input;  ///< Received, and not yet parsed.

 private:
  std::unique_ptr<client::Stream> stream_;
  Millis idle_timeout_;
  Millis io_timeout_;
};

}  // namespace tenon::http::server
