#include <Poco/Net/StreamSocketImpl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "client/stream.hpp"
#include "os/descriptors_linux.hpp"

namespace tenon::http::client {
namespace {

using Poco::Net::SocketAddress;
using Poco::Net::StreamSocket;

constexpr Millis attempt_delay{250};  // RFC 8305's connection attempt delay

Error broken_socket(int code) {
  return {Status::unavailable, "the connection broke: " + std::generic_category().message(code)};
}

/// Whether any socket became ready within `limit`.
bool poll_sockets(std::span<pollfd> sockets, Millis limit, Call call) {
  int ready = 0;
  {
    const OnCancel wake(call, [sockets] {
      for (const pollfd& socket : sockets) ::shutdown(socket.fd, SHUT_RDWR);
    });
    ready = os::poll_descriptors(sockets, std::min(limit, call.remaining()));
    if (ready < 0 && errno != EINTR) throw broken_socket(errno);
  }
  if (ready <= 0 || call.cancelled()) call.check();
  return ready > 0;
}

/// Connection attempts that run side by side.
class ConnectRace {
 public:
  void start(const SocketAddress& address) {
    // Poco's own sockets would be inherited by a child process.
    const int descriptor = ::socket(address.af(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE)) {
      throw Error(Status::unavailable, os::last_error().message(), "Raise the limit on open files (`ulimit -n`).");
    }
    if (descriptor < 0) return note_failure(address, errno);
    StreamSocket socket(new Poco::Net::StreamSocketImpl(descriptor));
    socket.setBlocking(false);
    socket.setNoDelay(true);
    socket.setKeepAlive(true);
    if (::connect(descriptor, address.addr(), address.length()) != 0 && errno != EINPROGRESS) {
      return note_failure(address, errno);
    }
    attempts_.emplace_back(socket, address);
    polled_.push_back({descriptor, POLLOUT, 0});
  }

  bool running() const { return !attempts_.empty(); }
  const std::string& failures() const { return failures_; }

  /// Returns when an attempt ends, with its socket if it succeeded, or after `limit`.
  std::optional<StreamSocket> wait(Millis limit, Call call) {
    if (!running() || !poll_sockets(polled_, limit, call)) return std::nullopt;
    const auto ended = std::find_if(polled_.begin(), polled_.end(), [](const pollfd& p) { return p.revents != 0; });
    const auto attempt = attempts_.begin() + (ended - polled_.begin());
    const int code = attempt->first.impl()->socketError();
    if (code == 0) return attempt->first;
    note_failure(attempt->second, code);
    attempts_.erase(attempt);
    polled_.erase(ended);
    return std::nullopt;
  }

 private:
  void note_failure(const SocketAddress& address, int code) {
    failures_ += fmt::format("{}{} ({})", failures_.empty() ? "" : ", ", std::generic_category().message(code),
                             address.host().toString());
  }

  std::vector<std::pair<StreamSocket, SocketAddress>> attempts_;
  std::vector<pollfd> polled_;
  std::string failures_;
};

sigset_t pipe_signal() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGPIPE);
  return set;
}

}  // namespace

// Poco reports a full socket by throwing, so these two call the system themselves.
std::optional<size_t> Stream::try_read(std::span<char> space) {
  const ssize_t count = ::recv(socket_.impl()->sockfd(), space.data(), space.size(), MSG_DONTWAIT);
  if (count >= 0) return static_cast<size_t>(count);
  if (errno == EAGAIN) return std::nullopt;
  throw broken_socket(errno);
}

size_t Stream::try_write(std::string_view bytes) {
  const ssize_t count = ::send(socket_.impl()->sockfd(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) return static_cast<size_t>(count);
  if (errno == EAGAIN) return 0;
  throw broken_socket(errno);
}

void Stream::wait(Ready wanted, Call call) const {
  const int events = (wanted == Ready::to_write ? 0 : POLLIN) | (wanted == Ready::to_read ? 0 : POLLOUT);
  pollfd socket{socket_.impl()->sockfd(), static_cast<short>(events), 0};
  while (!poll_sockets({&socket, 1}, forever, call)) {
  }
}

StreamSocket connect_to_any(std::span<const SocketAddress> addresses, Call call) {
  ConnectRace race;
  for (const SocketAddress& address : addresses) {
    race.start(address);
    if (const auto socket = race.wait(attempt_delay, call)) return *socket;
  }
  while (race.running()) {
    if (const auto socket = race.wait(forever, call)) return *socket;
  }
  throw Error(Status::unavailable, race.failures());
}

PipeSignalGuard::PipeSignalGuard() {
  const sigset_t pipe = pipe_signal();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &pipe, &before);
  was_blocked_ = sigismember(&before, SIGPIPE) == 1;
}

PipeSignalGuard::~PipeSignalGuard() {
  const sigset_t pipe = pipe_signal();
  const timespec at_once{};
  sigtimedwait(&pipe, nullptr, &at_once);
  if (!was_blocked_) pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
}

}  // namespace tenon::http::client
