// Usage: tenon-bench-server [CERTIFICATE KEY]
// The echo server over Streamable HTTP on loopback. For benchmarks only: it checks no header and keeps no session.
//
// It prints its port, then answers each line of its input with its counts as JSON, and stops when the input ends.
// The query of the URL shapes the replies:
//   as=sse    an event stream in place of one JSON body
//   repeat=N  the `text` argument counts N times over, so that a small request has a large result
#include <Poco/Net/HTTPRequestHandler.h>
#include <Poco/Net/HTTPRequestHandlerFactory.h>
#include <Poco/Net/HTTPServer.h>
#include <Poco/Net/HTTPServerRequest.h>
#include <Poco/Net/HTTPServerResponse.h>
#include <Poco/Net/SecureServerSocket.h>
#include <Poco/StreamCopier.h>
#include <Poco/URI.h>

#include <iostream>
#include <mutex>
#include <tenon/json.hpp>

#include "protocol.hpp"

namespace {

namespace json = tenon::json;
namespace net = Poco::Net;

struct Shape {
  bool as_event_stream = false;
  size_t repeat = 1;
};

Shape shape_of(const std::string& target) {
  Shape shape;
  for (const auto& [name, value] : Poco::URI(target).getQueryParameters()) {
    if (name == "as") shape.as_event_stream = value == "sse";
    if (name == "repeat") shape.repeat = std::stoul(value);
  }
  return shape;
}

json::Object with_member(json::View object, std::string_view name, const auto& value) {
  json::Object changed;
  changed.add_members(object, {name}).add(name, value);
  return changed;
}

void repeat_text(std::string& message, size_t times) {
  const json::View params = json::View(message)["params"];
  if (!params["arguments"]["text"]) return;
  const std::string once = params["arguments"]["text"].text();
  std::string repeated;
  for (size_t count = 0; count < times; ++count) repeated += once;
  const json::Object arguments = with_member(params["arguments"], "text", repeated);
  message = with_member(json::View(message), "params", with_member(params, "arguments", arguments)).take();
}

void send_no_body(net::HTTPServerResponse& response, net::HTTPResponse::HTTPStatus status) {
  response.setStatusAndReason(status);
  response.setContentLength(0);
  response.send();
}

/// How many of the latest POSTs came over one connection.
class Streak {
 public:
  void note(const net::SocketAddress& client) {
    const std::scoped_lock lock(mutex_);
    length_ = client == client_ ? length_ + 1 : 1;
    client_ = client;
  }

  size_t length() const {
    const std::scoped_lock lock(mutex_);
    return length_;
  }

 private:
  mutable std::mutex mutex_;
  net::SocketAddress client_;
  size_t length_ = 0;
};

class EchoHandler : public net::HTTPRequestHandler {
  void handleRequest(net::HTTPServerRequest& request, net::HTTPServerResponse& response) override {
    if (request.getMethod() != "POST") return send_no_body(response, net::HTTPResponse::HTTP_METHOD_NOT_ALLOWED);

    const Shape shape = shape_of(request.getURI());
    std::string message;
    Poco::StreamCopier::copyToString(request.stream(), message);
    if (shape.repeat != 1) repeat_text(message, shape.repeat);

    const auto reply = echo_server::reply_to(message);
    if (!reply) return send_no_body(response, net::HTTPResponse::HTTP_ACCEPTED);
    if (shape.as_event_stream) {
      response.setContentType("text/event-stream");
      response.setChunkedTransferEncoding(true);
      response.send() << "event: message\ndata: " << *reply << "\n\n";
    } else {
      response.setContentType("application/json");
      response.sendBuffer(reply->data(), reply->size());
    }
  }
};

class EchoHandlers : public net::HTTPRequestHandlerFactory {
 public:
  Streak streak;

  net::HTTPRequestHandler* createRequestHandler(const net::HTTPServerRequest& request) override {
    if (request.getMethod() == "POST") streak.note(request.clientAddress());
    return new EchoHandler;  // NOLINT(cppcoreguidelines-owning-memory): Poco deletes it
  }
};

}  // namespace

int main(int argc, char** argv) try {
  net::ServerSocket socket;
  if (argc == 3) {
    socket = net::SecureServerSocket(
        Poco::makeAuto<net::Context>(net::Context::TLS_SERVER_USE, argv[2], argv[1], "", net::Context::VERIFY_NONE));
  }
  socket.bind({"127.0.0.1", 0});
  socket.listen();
  const auto handlers = Poco::makeShared<EchoHandlers>();
  constexpr int most_connections = 512;  // each keeps a thread
  Poco::ThreadPool threads(2, most_connections);
  auto settings = Poco::makeAuto<net::HTTPServerParams>();
  settings->setMaxThreads(most_connections);
  net::HTTPServer server(handlers, threads, socket, settings);
  server.start();

  std::cout << server.port() << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout
        << json::Object().add("accepted", server.totalConnections()).add("streak", handlers->streak.length()).raw()
        << std::endl;
  }
  server.stopAll(true);
} catch (const std::exception& error) {
  std::cerr << "tenon-bench-server: " << error.what() << '\n';
  return 1;
}
