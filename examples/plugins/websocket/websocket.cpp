// MCP over WebSocket. The http-client service brings proxies, TLS and credentials; this file speaks after the 101.
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <atomic>
#include <tenon/base64.hpp>
#include <tenon/sdk/http_response.hpp>
#include <tenon/sdk/lifetime.hpp>
#include <tenon/sdk/plugin.hpp>
#include <tenon/turns.hpp>
#include <thread>

#include "frames.hpp"

namespace websocket {
namespace {

using namespace tenon;

enum class CloseCode : uint16_t { normal = 1000, protocol_error = 1002, too_big = 1009 };

CloseCode close_code(Status why) {
  if (why == Status::too_large) return CloseCode::too_big;
  return why == Status::protocol ? CloseCode::protocol_error : CloseCode::normal;
}

unsigned char* as_bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(as_bytes(bytes), static_cast<int>(count)) != 1) throw Error(Status::internal, "no random bytes");
  return bytes;
}

/// What a server answers to prove that it read `key`: RFC 6455, 4.2.2.
std::string accept_value(const std::string& key) {
  std::string salted = key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(as_bytes(salted), salted.size(), as_bytes(digest));
  return to_base64(digest);
}

HttpResponse upgrade(const sdk::Setup& setup) {
  const std::string key = to_base64(random_bytes(16));
  const Pairs headers{{"Connection", "Upgrade"},
                      {"Upgrade", "websocket"},
                      {"Sec-WebSocket-Version", "13"},
                      {"Sec-WebSocket-Key", key},
                      {"Sec-WebSocket-Protocol", "mcp"}};
  const auto client = setup.host.service<HttpClient>(setup.call);
  HttpResponse response = client.send(setup.endpoint, {"GET", setup.endpoint.url(), headers, {}}, setup.call);
  if (response.ok()) throw sdk::unexpected_body(response, "a WebSocket upgrade", setup.call).at(Stage::connect);
  if (response.status() != 101) throw sdk::refusal(response, setup.call).at(Stage::connect);

  const auto require = [](bool holds, const std::string& fault) {
    if (holds) return;
    throw Error(Status::protocol, "the server's upgrade " + fault, "Check the server's `url`.").at(Stage::connect);
  };
  const std::string_view subprotocol = response.header("Sec-WebSocket-Protocol");
  require(equal_ignoring_case(response.header("Upgrade"), "websocket"), "is not to WebSocket");
  require(response.header("Sec-WebSocket-Accept") == accept_value(key), "has a wrong Sec-WebSocket-Accept");
  require(subprotocol.empty() || subprotocol == "mcp", "names a subprotocol other than mcp");
  require(response.header("Sec-WebSocket-Extensions").empty(), "names an extension that was not offered");
  return response;
}

Error closed_by_server(std::string_view payload) {
  std::string cause = "the server closed the WebSocket";
  if (payload.size() >= 2) cause += " with code " + std::to_string(from_big_endian(payload.substr(0, 2)));
  if (payload.size() > 2) cause += ": " + sdk::one_line(payload.substr(2));
  return {Status::unavailable, cause};
}

class WebSocket final : public Transport {
 public:
  WebSocket(const sdk::Setup& setup, Receiver receiver)
      : endpoint_(setup.endpoint), receiver_(receiver), stream_(upgrade(setup)), reader_([this] { read_all(); }) {}

  ~WebSocket() override {
    lifetime_.end();
    reader_.join();
  }

  void send(const Message& message, Receiver /*reply*/, Call call) override {
    lifetime_.run(call, [&](Call open) { write(Opcode::text, message.json, open); });
  }

  void close() noexcept override {
    closed_by_host_ = true;
    say_goodbye(CloseCode::normal);
    lifetime_.end();
  }

 private:
  void write(Opcode opcode, std::string_view payload, Call call) {
    const std::string frame = encode_frame(opcode, payload, random_bytes(mask_size));
    const auto turn = writing_.take(call);
    if (!writable_) throw Error(Status::unavailable, "the WebSocket is closed").before_it_ran();
    call.check();
    writable_ = false;  // Nothing may follow half a frame, or a close frame.
    try {
      stream_.write(frame, call);
    } catch (const Error&) {
      lifetime_.end();
      throw;
    }
    writable_ = opcode != Opcode::close;
  }

  void say_goodbye(CloseCode code) noexcept {
    try {
      const CallScope moment(Millis(250));
      write(Opcode::close, to_big_endian(static_cast<uint16_t>(code), 2), moment);
    } catch (const std::exception&) {
      // The close frame is a courtesy, and the server may be gone.
    }
  }

  /// Returns why the server closed the connection.
  Error deliver_until_close() {
    FrameReader frames(stream_, endpoint_);
    for (;;) {
      const auto [opcode, payload] = frames.next(lifetime_.call());
      if (opcode == Opcode::close) return closed_by_server(payload);
      if (opcode == Opcode::ping) write(Opcode::pong, payload, lifetime_.call());
      if (opcode == Opcode::text) receiver_.deliver(payload);
    }
  }

  void read_all() noexcept {
    Error why(Status::unavailable, "a message to the server was cut short");
    try {
      why = deliver_until_close();
    } catch (const Error& error) {
      if (error.status != Status::cancelled) why = error;
    } catch (const std::exception& error) {
      why = Error(Status::internal, error.what());
    }
    say_goodbye(close_code(why.status));
    if (!closed_by_host_) receiver_.closed(why);
    lifetime_.end();
  }

  Endpoint endpoint_;
  Receiver receiver_;
  HttpResponse stream_;
  sdk::Lifetime lifetime_;
  Turns writing_;
  bool writable_ = true;  // belongs to whoever has the turn
  std::atomic<bool> closed_by_host_ = false;
  std::thread reader_;  // last, because it uses all the rest
};

}  // namespace
}  // namespace websocket

TENON_PLUGIN(plugin) { plugin.add_transport<websocket::WebSocket>("websocket"); }
