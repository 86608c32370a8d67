// Usage: [BEARER_TOKEN=TOKEN] tenon-bench-load URL TOOL CLIENTS SECONDS [REVISION]
// Each client calls an echo tool, each call after the last one's reply. REVISION is 2026-07-28, or by default
// 2025-11-25, at which each client first opens a session.
// Prints its figures as JSON, or fails at the first wrong reply.
#include <Poco/Environment.h>
#include <Poco/Net/SecureStreamSocket.h>
#include <Poco/URI.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <tenon/json.hpp>
#include <tenon/sdk/sse.hpp>

#include "connection.hpp"

namespace {

namespace json = tenon::json;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int patience_seconds = 30;

enum class Era { handshake, stateless };

Era era_of(std::string_view revision) {
  if (revision == "2025-11-25") return Era::handshake;
  if (revision == "2026-07-28") return Era::stateless;
  throw std::invalid_argument("the revision must be 2025-11-25 or 2026-07-28");
}

[[noreturn]] void refuse(const bench::HttpMessage& response) {
  throw std::runtime_error("a wrong reply:\n" + response.head + response.body);
}

/// The JSON-RPC reply in a response of either kind.
std::string reply_in(const bench::HttpMessage& response) {
  if (!response.head.starts_with("HTTP/1.1 200")) refuse(response);
  if (!response.header("Content-Type").starts_with("text/event-stream")) return response.body;
  tenon::sdk::SseParser parser(response.body.size());
  std::string_view stream = response.body;
  for (;;) {
    auto event = parser.next(stream);
    if (!event) break;
    if (json::View(event->data)["result"]) return std::move(event->data);
  }
  refuse(response);
}

class Client {
 public:
  Client(const Poco::URI& url, std::string tool, Era era, size_t number)
      : address_(url.getHost(), url.getPort()),
        uses_tls_(url.getScheme() == "https"),
        path_(url.getPath()),
        tool_(std::move(tool)),
        number_(number) {
    add_header("Host", url.getAuthority());
    add_header("Content-Type", "application/json");
    add_header("Accept", "application/json, text/event-stream");
    if (const auto token = Poco::Environment::get("BEARER_TOKEN", ""); !token.empty()) {
      add_header("Authorization", "Bearer " + token);
    }
    if (era == Era::handshake) {
      open_session();
    } else {
      describe_each_request();
    }
  }

  /// Comes after all have opened their sessions, which can take longer than an idle connection is kept.
  poco_socket_t connect() {
    connection_ = open_connection();
    return connection_.handle();
  }

  void call() {
    text_ = "client " + std::to_string(number_) + ", call " + std::to_string(++id_) + ".";
    json::Object params;
    params.add("name", tool_).add("arguments", json::Object().add("text", text_));
    params.add_if(!meta_.empty(), "_meta", meta_);
    const auto call =
        json::Object().add("jsonrpc", "2.0").add("id", id_).add("method", "tools/call").add("params", params);
    sent_ = Clock::now();
    connection_.send(head("POST"), call.raw());
  }

  /// Reads what has come. Returns how long the call took, once its reply is whole.
  std::optional<Seconds> receive() {
    const auto response = read_response();
    if (!response) return std::nullopt;
    const Seconds took = Clock::now() - sent_;
    check(*response);
    return took;
  }

  void close_session() {
    if (has_session_) exchange("DELETE", {});
  }

 private:
  bench::Connection open_connection() const {
    using Poco::Net::Context;
    Poco::Net::StreamSocket socket;
    if (uses_tls_) {
      static const auto context = Poco::makeAuto<Context>(Context::TLS_CLIENT_USE, "", Context::VERIFY_NONE);
      socket = Poco::Net::SecureStreamSocket(context);
    }
    socket.connect(address_);
    socket.setReceiveTimeout({patience_seconds, 0});
    return bench::Connection(socket);
  }

  void add_header(std::string_view name, std::string_view value) {
    headers_.append(name).append(": ").append(value).append("\r\n");
  }

  std::string head(const std::string& method) const { return method + " " + path_ + " HTTP/1.1\r\n" + headers_; }

  std::optional<bench::HttpMessage> read_response() {
    if (!connection_.read()) throw std::runtime_error("the gateway closed a connection");
    return connection_.take();
  }

  bench::HttpMessage exchange(const std::string& method, std::string_view body) {
    connection_.send(head(method), body);
    for (;;) {
      auto response = read_response();
      if (!response) continue;
      if (!response->head.starts_with("HTTP/1.1 2")) refuse(*response);
      return std::move(*response);
    }
  }

  void open_session() {
    const auto response =
        exchange("POST", R"({"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",)"
                         R"("capabilities":{},"clientInfo":{"name":"tenon-bench-load","version":"1"}}})");
    const std::string reply = reply_in(response);
    if (json::View(reply)["result"]["protocolVersion"].text() != "2025-11-25") refuse(response);
    add_header("MCP-Protocol-Version", "2025-11-25");
    const std::string_view session = response.header("Mcp-Session-Id");
    has_session_ = !session.empty();
    if (has_session_) add_header("Mcp-Session-Id", session);
    exchange("POST", R"({"jsonrpc":"2.0","method":"notifications/initialized"})");
  }

  /// With no session, every request says who sends it, and repeats its method and tool in headers.
  void describe_each_request() {
    add_header("MCP-Protocol-Version", "2026-07-28");
    add_header("Mcp-Method", "tools/call");
    add_header("Mcp-Name", tool_);
    meta_.add("io.modelcontextprotocol/protocolVersion", "2026-07-28")
        .add("io.modelcontextprotocol/clientCapabilities", json::Object())
        .add("io.modelcontextprotocol/clientInfo", json::Object().add("name", "tenon-bench-load").add("version", "1"));
  }

  /// The text may come inside a guard's envelope.
  void check(const bench::HttpMessage& response) const {
    const std::string reply = reply_in(response);
    const json::View result = json::View(reply)["result"];
    if (json::View(reply)["id"].raw() != std::to_string(id_) || result["isError"].raw() == "true") refuse(response);
    for (const json::View block : result["content"].items()) {
      if (block["text"].text().find(text_) != std::string::npos) return;
    }
    refuse(response);
  }

  Poco::Net::SocketAddress address_;
  bool uses_tls_;
  std::string path_;
  std::string tool_;
  size_t number_;
  bench::Connection connection_ = open_connection();
  std::string headers_;
  json::Object meta_;
  bool has_session_ = false;
  size_t id_ = 0;
  std::string text_;
  Clock::time_point sent_;
};

/// One thread drives all clients, to leave the other cores to the gateway.
json::Object drive(std::vector<Client>& clients, Seconds duration) {
  std::vector<poco_socket_t> handles;
  handles.reserve(clients.size());
  for (Client& client : clients) handles.push_back(client.connect());

  std::vector<Seconds> times;
  const auto start = Clock::now();
  for (Client& client : clients) client.call();
  for (size_t waiting = clients.size(); waiting > 0;) {
    const std::vector<size_t> ready = bench::wait_for_input(handles, patience_seconds);
    if (ready.empty()) throw std::runtime_error("a call got no reply");
    for (const size_t position : ready) {
      const auto took = clients[position].receive();
      if (!took) continue;
      times.push_back(*took);
      if (Clock::now() - start < duration) {
        clients[position].call();
      } else {
        --waiting;
      }
    }
  }
  const Seconds elapsed = Clock::now() - start;

  std::sort(times.begin(), times.end());
  return json::Object()
      .add("callsASecond", static_cast<double>(times.size()) / elapsed.count())
      .add("medianMicroseconds", times.at(times.size() / 2).count() * 1e6);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5 && argc != 6)
    throw std::invalid_argument("usage: tenon-bench-load URL TOOL CLIENTS SECONDS [REVISION]");
  const Era era = argc == 6 ? era_of(argv[5]) : Era::handshake;
  std::vector<Client> clients;
  while (clients.size() < std::stoul(argv[3])) clients.emplace_back(Poco::URI(argv[1]), argv[2], era, clients.size());
  const json::Object figures = drive(clients, Seconds(std::stod(argv[4])));
  for (Client& client : clients) client.close_session();
  std::cout << figures.raw() << '\n';
} catch (const std::exception& error) {
  std::cerr << "tenon-bench-load: " << error.what() << '\n';
  return 1;
}
