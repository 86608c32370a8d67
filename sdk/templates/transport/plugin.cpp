// MCP over TCP, one message on each line. It has no encryption, so keep it to loopback or a tunnel.
#include <array>
#include <atomic>
#include <mutex>
#include <tenon/sdk/line_splitter.hpp>
#include <tenon/sdk/plugin.hpp>
#include <thread>

#include "socket.hpp"

namespace {

using namespace tenon;

class LineTransport final : public Transport {
 public:
  LineTransport(const sdk::Setup& setup, Receiver receiver)
      : socket_(Socket::connect(Url::parse(setup.endpoint.url()), setup.call)),
        reader_([this, endpoint = setup.endpoint, receiver] { read_messages(endpoint, receiver); }) {}

  void send(const Message& message, Receiver /*reply*/, Call call) override {
    std::unique_lock turn(writing_, std::defer_lock);
    while (!turn.try_lock_for(Millis(Socket::check_every_ms))) call.check();
    if (closed_) throw Socket::ended().before_it_ran();
    try {
      socket_.write(std::string(message.json) + '\n', call);
    } catch (const Error&) {
      socket_.shut_down();  // half a line would spoil the next message
      throw;
    }
  }

  void close() noexcept override {
    closed_ = true;
    socket_.shut_down();
  }

 private:
  void read_messages(Endpoint endpoint, Receiver receiver) {
    sdk::LineSplitter lines(endpoint.max_message_bytes());
    std::array<char, 65536> buffer{};
    for (auto bytes = socket_.read(buffer); !bytes.empty(); bytes = socket_.read(buffer)) {
      const bool fits = lines.feed(bytes, [&](std::string_view line) { receiver.deliver(line); });
      if (!fits) return receiver.closed(endpoint.message_too_large());
    }
    if (!closed_) receiver.closed(Socket::ended());
  }

  const Socket socket_;
  std::timed_mutex writing_;
  std::atomic<bool> closed_ = false;
  std::jthread reader_;  // last, so that it starts after the rest is made and is joined before that goes
};

}  // namespace

TENON_PLUGIN(plugin) { plugin.add_transport<LineTransport>("my-plugin"); }
