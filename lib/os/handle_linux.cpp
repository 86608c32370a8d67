#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <tenon/task.hpp>
#include <vector>

#include "os/descriptors_linux.hpp"
#include "os/handle.hpp"

namespace tenon::os {
namespace {

bool is_worth_retrying(ssize_t outcome) { return outcome < 0 && (errno == EINTR || errno == EAGAIN); }

/// False if `event` is set and the descriptor is not ready. Poll has the last word, since a read or write that follows
/// could block.
bool await_ready_or_event(int descriptor, short events, const Handle& event) {
  std::array<pollfd, 2> watched{{{descriptor, events, 0}, {event.number(), POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), 0) <= 0) poll_descriptors(watched, forever);
  return watched[0].revents != 0;
}

int poll_as_task(std::span<pollfd> watched, Millis timeout) {
  std::array<tenon_watched, 4> few{};
  std::vector<tenon_watched> many(watched.size() > few.size() ? watched.size() : 0);
  const std::span<tenon_watched> handles = many.empty() ? std::span(few).first(watched.size()) : many;
  std::ranges::transform(watched, handles.begin(), [](const pollfd& one) -> tenon_watched {
    const uint32_t reading = (one.events & POLLIN) != 0 ? TENON_READABLE : 0U;
    return {one.fd, reading | ((one.events & POLLOUT) != 0 ? TENON_WRITABLE : 0U), 0};
  });
  tasks::scheduler.load()->suspend(handles.data(), handles.size(), timeout.count());
  int ready = 0;
  for (size_t index = 0; index < watched.size(); ++index) {
    const int readable = (handles[index].ready & TENON_READABLE) != 0 ? POLLIN : 0;
    watched[index].revents =
        static_cast<short>(readable | ((handles[index].ready & TENON_WRITABLE) != 0 ? POLLOUT : 0));
    if (watched[index].revents != 0) ++ready;
  }
  return ready;
}

}  // namespace

std::error_code last_error() { return {errno, std::generic_category()}; }

void throw_unavailable(std::string_view action, std::error_code cause) {
  throw Error(Status::unavailable, fmt::format("cannot {}: {}", action, cause.message()));
}

Handle make_event() {
  Handle event(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event) throw_unavailable("make an event descriptor");
  return event;
}

void set_event(int event) { ::eventfd_write(event, 1); }

void reset_event(int event) {
  eventfd_t count = 0;
  ::eventfd_read(event, &count);
}

int poll_descriptors(std::span<pollfd> watched, Millis timeout) {
  if (tasks::current()) return poll_as_task(watched, timeout);
  return ::poll(watched.data(), watched.size(), static_cast<int>(std::clamp<int64_t>(timeout.count(), 0, INT_MAX)));
}

bool await_events(int descriptor, short events, Call call) {
  void* const task = tasks::current();
  const Handle cancelled = task ? Handle() : make_event();
  const OnCancel wake(call, [&] { task ? tasks::scheduler.load()->resume(task) : set_event(cancelled.number()); });
  std::array<pollfd, 2> watched{{{descriptor, events, 0}, {cancelled.number(), POLLIN, 0}}};
  while (!call.cancelled() && call.remaining() > Millis::zero()) {
    if (poll_descriptors(watched, call.remaining()) > 0 && watched[0].revents != 0) return true;
  }
  return false;
}

void Handle::close() noexcept {
  if (number_ >= 0) ::close(release());
}

CancellableStream::CancellableStream(int handle, Call stop)
    : handle_(handle), stop_(stop), stopped_(make_event()), wake_(stop, Wake{&stopped_}) {}

void CancellableStream::Wake::operator()() const { set_event(event->number()); }

size_t CancellableStream::read(std::span<char> buffer) const {
  tasks::yield_if_due();
  while (await_ready_or_event(handle_, POLLIN, stopped_) && !stop_.cancelled()) {
    const ssize_t count = ::read(handle_, buffer.data(), buffer.size());
    if (!is_worth_retrying(count)) return static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
  return 0;
}

bool CancellableStream::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    tasks::yield_if_due();
    if (!await_ready_or_event(handle_, POLLOUT, stopped_)) return false;
    // More than this could block, although the descriptor is ready.
    const ssize_t count = ::write(handle_, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
    if (is_worth_retrying(count)) continue;
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace tenon::os
