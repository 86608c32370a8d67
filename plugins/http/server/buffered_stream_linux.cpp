#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "server/buffered_stream.hpp"

namespace tenon::http::server {
namespace {

using ReceiveSpace = std::array<char, size_t{16} << 10>;

constexpr Millis linger_time{2000};

}  // namespace

BufferedStream::BufferedStream(std::unique_ptr<client::Stream> stream, Millis idle_timeout, Millis io_timeout,
                               Call connection)
    : stream_(std::move(stream)), idle_timeout_(idle_timeout), io_timeout_(io_timeout), connection_(connection) {
  stream_->socket().impl()->setReceiveTimeout(std::chrono::microseconds(idle_timeout).count());
}

bool BufferedStream::await_request() {
  // Some clients end a body with a line break of their own, which starts no request.
  if (input.find_first_not_of("\r\n") != std::string::npos) return true;
  input.clear();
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

bool BufferedStream::receive(Call call) {
  ReceiveSpace space;
  for (;;) {
    if (const std::optional<size_t> count = stream_->try_read(space)) {
      input.append(space.data(), *count);
      return *count > 0;
    }
    wait(client::Ready::to_read, forever, call);
  }
}

void BufferedStream::send(std::string_view bytes, Call call) {
  while (!bytes.empty()) {
    const size_t taken = stream_->try_write(bytes);
    if (taken == 0) wait(client::Ready::to_write, io_timeout_, call);
    bytes.remove_prefix(taken);
  }
}

void BufferedStream::linger() {
  stream_ = std::make_unique<client::Stream>(stream_->socket());  // ends TLS
  ::shutdown(stream_->socket().impl()->sockfd(), SHUT_WR);
  const CallScope limit(linger_time);
  while (!limit.expired() && receive(limit)) input.clear();
}

void BufferedStream::wait(client::Ready wanted, Millis limit, Call call) const {
  CallScope limited(std::min(limit, call.remaining()));
  const OnCancel forward_cancel(call, [&] {
    if (!connection_.cancelled()) limited.cancel();
  });
  stream_->wait(wanted, limited);
}

}  // namespace tenon::http::server
