#include <sys/epoll.h>

#include <array>
#include <cerrno>
#include <climits>

#include "os/descriptors_linux.hpp"
#include "os/poller.hpp"

namespace tenon::os {
namespace {

constexpr size_t events_per_wait = 256;

}  // namespace

Poller::Poller() : poller_(::epoll_create1(EPOLL_CLOEXEC)), interruption_(make_event()) {
  // Edge-triggered, so that each write is reported once and the event never has to be read.
  epoll_event event{EPOLLIN | EPOLLET, {.fd = interruption_.number()}};
  if (!poller_ || ::epoll_ctl(poller_.number(), EPOLL_CTL_ADD, interruption_.number(), &event) != 0)
    throw_unavailable("start the event loop");
  events_.reserve(events_per_wait);
}

bool Poller::watch_once(int handle, uint32_t wanted) const {
  epoll_event event{EPOLLONESHOT, {.fd = handle}};
  if ((wanted & TENON_READABLE) != 0) event.events |= EPOLLIN;
  if ((wanted & TENON_WRITABLE) != 0) event.events |= EPOLLOUT;
  return ::epoll_ctl(poller_.number(), EPOLL_CTL_MOD, handle, &event) == 0 ||
         (errno == ENOENT && ::epoll_ctl(poller_.number(), EPOLL_CTL_ADD, handle, &event) == 0);
}

const std::vector<Poller::Event>& Poller::wait(Millis timeout) {
  std::array<epoll_event, events_per_wait> reported;
  const int count = ::epoll_wait(poller_.number(), reported.data(), reported.size(),
                                 static_cast<int>(std::clamp<int64_t>(timeout.count(), 0, INT_MAX)));
  events_.clear();
  for (const epoll_event& event : std::span(reported).first(static_cast<size_t>(std::max(count, 0)))) {
    if (event.data.fd == interruption_.number()) continue;
    const bool is_readable = (event.events & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0;
    const bool is_writable = (event.events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0;
    events_.push_back({event.data.fd, (is_readable ? TENON_READABLE : 0U) | (is_writable ? TENON_WRITABLE : 0U)});
  }
  return events_;
}

void Poller::interrupt() const { set_event(interruption_.number()); }

}  // namespace tenon::os
