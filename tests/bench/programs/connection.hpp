// Just enough HTTP/1.1 for the load generator and the bare relay. Poco's streams would cost as much as what they
// measure.
#pragma once

#include <Poco/Net/StreamSocket.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// A request or a response.
struct HttpMessage {
  /// The first line and the headers, each with its line end.
  std::string head;
  std::string body;

  /// Empty if there is none of that name.
  std::string_view header(std::string_view name) const;
};

class Connection {
 public:
  explicit Connection(const Poco::Net::StreamSocket& socket);

  poco_socket_t handle() const { return socket_.impl()->sockfd(); }

  /// `head` lacks only the Content-Length. All goes out in one write.
  void send(std::string_view head, std::string_view body);
  /// Reads once, and waits if nothing has come. False when the peer has closed.
  bool read();
  /// The next message, if all of it has been read.
  std::optional<HttpMessage> take();

 private:
  Poco::Net::StreamSocket socket_;
  std::string unread_;
};

/// The positions of those that have input or have closed. Empty if the time ran out.
std::vector<size_t> wait_for_input(std::span<const poco_socket_t> sockets, int seconds);

}  // namespace bench
