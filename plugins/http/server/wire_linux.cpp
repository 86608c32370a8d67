#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "server/wire.hpp"

namespace tenon::http::server {
namespace {

using ReceiveSpace = std::array<char, size_t{16} << 10>;

constexpr Millis linger_time{2000};

}  // namespace

Wire::Wire(std::unique_ptr<client::Stream> stream, Millis idle_timeout, Millis io_timeout)
    : stream_(std::move(stream)), idle_timeout_(idle_timeout), io_timeout_(io_timeout) {
  stream_->socket().impl()->setReceiveTimeout(std::chrono::microseconds(idle_timeout).count());
}

bool Wire::await_request() {
  if (!input.empty()) return true;
  if (!stream_->socket().getBlocking()) {
    try {
      return receive(CallScope(idle_timeout_));
    } catch (const Error&) {
      return false;
    }
  }
  // Without TLS, one system call both waits and reads.
  ReceiveSpace space;
  ssize_t count = 0;
  do {
    count = ::recv(stream_->socket().impl()->sockfd(), space.data(), space.size(), 0);
  } while (count < 0 && errno == EINTR);
  if (count > 0) input.assign(space.data(), static_cast<size_t>(count));
  return count > 0;
}

bool Wire::receive(Call call) {
  ReceiveSpace space;
  for (;;) {
    if (const std::optional<size_t> count = stream_->try_read(space)) {
      input.append(space.data(), *count);
      return *count > 0;
    }
    stream_->wait(client::Ready::to_read, call);
  }
}

void Wire::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t taken = stream_->try_write(bytes);
    if (taken == 0) stream_->wait(client::Ready::to_write, CallScope(io_timeout_));
    bytes.remove_prefix(taken);
  }
}

void Wire::linger() {
  stream_ = std::make_unique<client::Stream>(stream_->socket());  // ends TLS
  ::shutdown(stream_->socket().impl()->sockfd(), SHUT_WR);
  const CallScope limit(linger_time);
  while (!limit.expired() && receive(limit)) input.clear();
}

}  // namespace tenon::http::server
