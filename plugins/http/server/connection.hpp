#pragma once

#include <tenon/services/http_server.h>

#include "server/buffered_stream.hpp"
#include "server/tls.hpp"

namespace tenon::http::server {

/// A ListenerContext is the state that the connections of one listener share.
struct ListenerContext {
  Settings settings;
  const tenon_http_handler* handler;
  std::optional<TlsServer> tls = {};
  std::atomic<bool> stopping = false;
};

/// A Connection serves one client's requests, from its first byte to its last. serve() has a thread to itself, and the
/// other methods are called from another.
class Connection {
 public:
  /// One that is not `admitted` gets a 503.
  Connection(const ListenerContext& context, const Poco::Net::StreamSocket& socket, bool admitted)
      : context_(context), socket_(socket), admitted_(admitted) {}

  void serve() noexcept;

  /// Cancels the handler's call. A client that closed only its sending half can still be answered.
  void client_left() { call_.cancel(); }

  /// Ends the connection, unless a handler is running.
  void close_if_idle();

  /// Ends the connection, and cancels the handler's call.
  void abort();

  int descriptor() const { return socket_.impl()->sockfd(); }

 private:
  enum class State { idle, handling, closed };

  void serve_requests();
  bool serve_request(BufferedStream& stream, std::string_view peer);
  void shut_down();

  const ListenerContext& context_;
  Poco::Net::StreamSocket socket_;
  bool admitted_;
  CallScope call_;
  std::atomic<State> state_ = State::idle;
};

}  // namespace tenon::http::server
