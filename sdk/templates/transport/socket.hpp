// A TCP socket whose waits end with their Call. Replace it with whatever carries your messages.
#pragma once

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <span>
#include <system_error>
#include <tenon/call.hpp>
#include <tenon/url.hpp>
#include <utility>

class Socket {
 public:
  /// How often a wait looks at its Call.
  static constexpr int check_every_ms = 50;

  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~Socket() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  static Socket connect(const tenon::Url& url, tenon::Call call) {
    if (url.port == 0)
      throw tenon::Error(tenon::Status::invalid, "the URL has no port", "Write it as tcp://host:port.");
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    const int status = getaddrinfo(url.host.c_str(), std::to_string(url.port).c_str(), &wanted, &found);
    if (status != 0) throw unreachable(url, gai_strerror(status));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);

    int problem = 0;
    for (const addrinfo* address = found; address; address = address->ai_next) {
      Socket socket(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
      problem = socket.connect_to(*address, call);
      if (problem == 0) return socket;
    }
    throw unreachable(url, std::generic_category().message(problem));
  }

  void write(std::string_view bytes, tenon::Call call) const {
    while (!bytes.empty()) {
      wait_until_writable(call);
      const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EAGAIN && errno != EINTR) throw ended();
      if (sent > 0) bytes.remove_prefix(static_cast<size_t>(sent));
    }
  }

  /// Waits for some bytes. Gives none once the connection has ended.
  std::string_view read(std::span<char> buffer) const {
    for (pollfd watched{descriptor_, POLLIN, 0};; poll(&watched, 1, -1)) {
      const ssize_t got = recv(descriptor_, buffer.data(), buffer.size(), 0);
      if (got >= 0) return {buffer.data(), static_cast<size_t>(got)};
      if (errno != EAGAIN && errno != EINTR) return {};
    }
  }

  /// Wakes every read and write.
  void shut_down() const { shutdown(descriptor_, SHUT_RDWR); }

  int descriptor() const { return descriptor_; }

  static tenon::Error ended() { return {tenon::Status::unavailable, "the connection has ended"}; }

 private:
  static tenon::Error unreachable(const tenon::Url& url, const std::string& why) {
    return {tenon::Status::unavailable, "cannot connect to " + url.host_and_port() + ": " + why,
            "Check the URL, and that the server is running."};
  }

  /// Returns an errno value, or 0.
  int connect_to(const addrinfo& address, tenon::Call call) const {
    if (::connect(descriptor_, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
    wait_until_writable(call);
    const int on = 1;
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int problem = 0;
    socklen_t size = sizeof problem;
    return getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &problem, &size) == 0 ? problem : errno;
  }

  void wait_until_writable(tenon::Call call) const {
    pollfd watched{descriptor_, POLLOUT, 0};
    while (poll(&watched, 1, check_every_ms) <= 0) call.check();
  }

  int descriptor_;
};
