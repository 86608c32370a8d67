// MCP over a Unix socket, one message a line: `url: unix:///run/my-server.sock`.
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <tenon/sdk/line_splitter.hpp>
#include <tenon/sdk/plugin.hpp>
#include <tenon/turns.hpp>

using namespace tenon;

static Error socket_error(const std::string& what, int code) {
  return {Status::unavailable, what + ": " + std::generic_category().message(code), "Check that the server runs."};
}

static int connect_to(std::string_view url) {
  sockaddr_un address{AF_UNIX, {}};
  const std::string path(url.starts_with("unix:///") ? url.substr(url.find("//") + 2) : "");
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    throw Error(Status::invalid, "the `url` is not unix:// and an absolute path of at most 107 bytes");
  }
  path.copy(address.sun_path, path.size());
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (socket >= 0 && ::connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return socket;
  const int code = errno;
  ::close(socket);
  throw socket_error("cannot connect to " + path, code).at(Stage::connect);
}

class UnixSocket final : public Transport {
 public:
  UnixSocket(const sdk::Setup& setup, Receiver receiver)
      : socket_(connect_to(setup.endpoint.url())), reader_([this, receiver, endpoint = setup.endpoint] {
          const Error why = deliver_lines(endpoint, receiver);
          if (!closed_) receiver.closed(why);
        }) {}

  ~UnixSocket() override {
    reader_.join();
    ::close(socket_);
  }

  void send(const Message& message, Receiver /*reply*/, Call call) override {
    const std::string line = std::string(message.json) + '\n';
    const auto turn = writing_.take(call);
    for (size_t sent = 0; sent < line.size();) {
      try {
        call.check();
        const ssize_t count = ::send(socket_, line.data() + sent, line.size() - sent, MSG_NOSIGNAL);
        if (const int code = errno; count < 0 && code != EAGAIN) throw socket_error("cannot send", code);
        if (count < 0) await(POLLOUT, 50);  // briefly, to notice cancellation
        if (count > 0) sent += static_cast<size_t>(count);
      } catch (Error& error) {
        error.not_run = true;                          // The server acts on whole lines only,
        if (sent > 0) ::shutdown(socket_, SHUT_RDWR);  // and nothing can follow half of one.
        throw;
      }
    }
  }

  void close() noexcept override {
    closed_ = true;
    ::shutdown(socket_, SHUT_RDWR);  // wakes the reader and every send
  }

 private:
  void await(short event, int timeout_ms) const {
    pollfd wanted{socket_, event, 0};
    ::poll(&wanted, 1, timeout_ms);
  }

  Error deliver_lines(Endpoint endpoint, Receiver receiver) const {
    sdk::LineSplitter lines(endpoint.max_message_bytes());
    const auto deliver = [&](std::string_view line) { receiver.deliver(line); };
    for (std::array<char, 65536> buffer{};; await(POLLIN, -1)) {
      const ssize_t count = ::read(socket_, buffer.data(), buffer.size());
      if (count < 0 && errno == EAGAIN) continue;
      if (count <= 0) return {Status::unavailable, "the server closed the socket"};
      if (!lines.feed({buffer.data(), static_cast<size_t>(count)}, deliver)) return endpoint.message_too_large();
    }
  }

  int socket_;
  Turns writing_;
  std::atomic<bool> closed_ = false;
  std::thread reader_;  // last, because it uses all the rest
};

TENON_PLUGIN(plugin) { plugin.add_transport<UnixSocket>("unix-socket"); }
