// The http-server service, and a client that sends whatever bytes a test gives it.
#pragma once

#include <tenon/services/http_server.hpp>

#include "http_client_fixture.hpp"

namespace tenon::testing {

class RawClient {
 public:
  explicit RawClient(int port, std::string_view bytes = {}) {
    const timeval limit{patience.count() / 1000, 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    connected = ::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    send(bytes);
  }
  ~RawClient() { ::close(socket_); }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;

  void send(std::string_view bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }
  void end_sending() const { ::shutdown(socket_, SHUT_WR); }

  /// Reads until `marker` has come, or with none until the server closes in good order.
  std::string read(std::string_view marker = {}) const {
    std::string text;
    std::string space(65536, '\0');
    while (marker.empty() || text.find(marker) == std::string::npos) {
      const ssize_t count = ::recv(socket_, space.data(), space.size(), 0);
      if (count == 0 && marker.empty()) break;
      if (count <= 0) throw std::runtime_error("the connection broke or went silent after: " + text.substr(0, 500));
      text.append(space, 0, static_cast<size_t>(count));
    }
    return text;
  }

  bool connected = false;

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

class HttpServing : public HttpService {
 protected:
  using Handler = std::function<void(const HttpExchange&)>;

  static void echo(const HttpExchange& exchange) {
    exchange.respond(200, {}, std::string(exchange.target()) + "=" + std::string(exchange.body()) + ";");
  }

  HttpListener serve(Handler handler = echo, const std::string& settings = "{}") {
    return {server, json::View(settings), std::move(handler), CallScope(patience)};
  }

  static std::string head(const std::string& line, const std::string& headers = {}) {
    return line + " HTTP/1.1\r\nHost: here\r\n" + headers + "\r\n";
  }

  /// All that the server says to a client that sends `bytes` and no more.
  static std::string answer(const HttpListener& listener, std::string_view bytes) {
    const RawClient raw(listener.port(), bytes);
    raw.end_sending();
    return raw.read();
  }

  static auto has_status(int status) { return StartsWith("HTTP/1.1 " + std::to_string(status) + " "); }

  HttpServer server{&host.table<tenon_http_server>(TENON_SERVICE_ID, TENON_HTTP_SERVER_ID)};
};

}  // namespace tenon::testing
