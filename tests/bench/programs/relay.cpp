// Usage: tenon-bench-relay SERVER
// The least that a gateway can do: it hands each body to a stdio server, one at a time, and checks nothing.
#include <Poco/Net/ServerSocket.h>
#include <Poco/Pipe.h>
#include <Poco/PipeStream.h>
#include <Poco/Process.h>

#include <algorithm>
#include <iostream>
#include <tenon/json.hpp>

#include "connection.hpp"

namespace {

class StdioServer {
 public:
  explicit StdioServer(const std::string& command) { Poco::Process::launch(command, {}, &input_, &output_, nullptr); }

  std::string ask(std::string message) {
    message += '\n';
    input_.writeBytes(message.data(), static_cast<int>(message.size()));
    if (!std::getline(replies_, message)) throw std::runtime_error("the server has ended");
    return message;
  }

 private:
  Poco::Pipe input_;
  Poco::Pipe output_;
  Poco::PipeInputStream replies_{output_};
};

/// False when the client has gone.
bool serve(bench::Connection& client, StdioServer& server) {
  if (!client.read()) return false;
  for (;;) {
    auto request = client.take();
    if (!request) break;
    if (tenon::json::View(request->body)["id"]) {
      client.send("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n", server.ask(std::move(request->body)));
    } else {
      client.send("HTTP/1.1 202 Accepted\r\n", {});
    }
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: tenon-bench-relay SERVER");
  StdioServer server(argv[1]);
  Poco::Net::ServerSocket listener(Poco::Net::SocketAddress("127.0.0.1", 0));
  std::cerr << "listening on http://" << listener.address().toString() << "/mcp\n";

  std::vector<bench::Connection> clients;
  // One for each client, then the listener's.
  std::vector<poco_socket_t> handles{listener.impl()->sockfd()};
  for (;;) {
    std::vector<size_t> ready = bench::wait_for_input(handles, 60);
    // From the back, so that a change moves none that is still to be served.
    std::reverse(ready.begin(), ready.end());
    for (const size_t position : ready) {
      if (position == clients.size()) {
        handles.insert(handles.end() - 1, clients.emplace_back(listener.acceptConnection()).handle());
      } else if (!serve(clients[position], server)) {
        clients.erase(clients.begin() + static_cast<ptrdiff_t>(position));
        handles.erase(handles.begin() + static_cast<ptrdiff_t>(position));
      }
    }
  }
} catch (const std::exception& error) {
  std::cerr << "tenon-bench-relay: " << error.what() << '\n';
  return 1;
}
