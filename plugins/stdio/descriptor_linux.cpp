#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <system_error>

#include "descriptor.hpp"

namespace tenon::stdio {

int checked(int result) {
  if (result >= 0) return result;
  const std::string cause = std::generic_category().message(errno);
  throw Error(Status::unavailable, "cannot set up the server's pipes: " + cause,
              "Check the limit on open files with `ulimit -n`.");
}

Descriptor::Descriptor(int number) : number_(checked(number)) {}

void Descriptor::close() {
  if (is_open()) ::close(std::exchange(number_, -1));
}

void Descriptor::await(short events, Call call) const {
  const Descriptor cancelled(::eventfd(0, EFD_CLOEXEC));
  const OnCancel wake(call, [&] { ::eventfd_write(cancelled.number(), 1); });
  std::array<pollfd, 2> watched{{{number_, events, 0}, {cancelled.number(), POLLIN, 0}}};
  while (watched[0].revents == 0) {
    call.check();
    ::poll(watched.data(), watched.size(), static_cast<int>(std::min<int64_t>(call.remaining().count(), INT_MAX)));
  }
}

}  // namespace tenon::stdio
