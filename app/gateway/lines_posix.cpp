#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>
#include <utility>

#include "gateway/lines.hpp"

namespace tenon::gateway {
namespace {

bool is_passing_failure(ssize_t outcome) { return outcome < 0 && (errno == EINTR || errno == EAGAIN); }

}  // namespace

Readiness::Readiness(Call stop) : stop_(stop) {
  if (::pipe2(pipe_.data(), O_CLOEXEC) != 0)
    throw Error(Status::unavailable, "cannot make a pipe: " + std::generic_category().message(errno));
  wake_.emplace(stop, Wake{pipe_[1]});
}

Readiness::~Readiness() {
  wake_.reset();
  for (const int end : pipe_) ::close(end);
}

void Readiness::Wake::operator()() const { [[maybe_unused]] const ssize_t written = ::write(descriptor, "", 1); }

bool Readiness::to_read(int descriptor) const { return wait(descriptor, POLLIN) && !stop_.cancelled(); }
bool Readiness::to_write(int descriptor) const { return wait(descriptor, POLLOUT); }

bool Readiness::wait(int descriptor, short events) const {
  std::array<pollfd, 2> watched{{{descriptor, events, 0}, {pipe_[0], POLLIN, 0}}};
  while (is_passing_failure(::poll(watched.data(), watched.size(), -1))) {
  }
  return watched[0].revents != 0;
}

std::optional<std::string> LineReader::next() {
  std::string line;
  size_t length = 0;
  while (position_ < unread_.size() || read_more()) {
    const size_t end = std::min(unread_.find('\n', position_), unread_.size());
    length += end - position_;
    if (length <= longest_) line.append(unread_, position_, end - position_);
    position_ = end + 1;
    if (end < unread_.size()) break;
  }
  if (length > longest_) {
    throw Error(Status::too_large,
                "the message is longer than " + std::to_string(longest_) + " bytes (gateway.max_body_bytes)");
  }
  if (at_end_ && line.empty()) return std::nullopt;
  return line;
}

bool LineReader::read_more() {
  constexpr size_t chunk_bytes = 65536;
  std::array<char, chunk_bytes> chunk;
  while (!at_end_ && readiness_.to_read(descriptor_)) {
    const ssize_t count = ::read(descriptor_, chunk.data(), chunk.size());
    if (is_passing_failure(count)) continue;
    if (count <= 0) break;
    unread_.assign(chunk.data(), static_cast<size_t>(count));
    position_ = 0;
    return true;
  }
  at_end_ = true;
  return false;
}

bool LineWriter::send(std::string_view message) noexcept {
  const std::string line = std::string(message) + '\n';
  const std::lock_guard lock(mutex_);
  for (std::string_view rest = line; !rest.empty() && !is_broken_;) {
    is_broken_ = !readiness_.to_write(descriptor_);
    if (is_broken_) break;
    // More than this could block, although the descriptor is ready.
    const ssize_t count = ::write(descriptor_, rest.data(), std::min<size_t>(rest.size(), PIPE_BUF));
    if (is_passing_failure(count)) continue;
    is_broken_ = count < 0;
    if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
  }
  return !is_broken_;
}

}  // namespace tenon::gateway
