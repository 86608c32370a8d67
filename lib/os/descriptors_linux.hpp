// Helpers for file descriptors and errno, shared by the Linux source files here and in plugins. Portable code does not
// include this.
#pragma once

#include <poll.h>

#include <span>
#include <string_view>
#include <system_error>
#include <tenon/call.hpp>

#include "os/handle.hpp"

namespace tenon::os {

/// The current errno.
std::error_code last_error();

/// Throws Status::unavailable, with the message "cannot <action>: <cause>".
[[noreturn]] void throw_unavailable(std::string_view action, std::error_code cause = last_error());

/// An event is a descriptor that is readable from set_event() until reset_event(). A signal handler may set it.
Handle make_event();
void set_event(int event);
void reset_event(int event);

/// As poll(), for POLLIN and POLLOUT, but a task holds no thread meanwhile. It may return 0 early.
int poll_descriptors(std::span<pollfd> watched, Millis timeout);

/// Waits until poll reports one of `events` or a failure. False if `call` ended first.
bool await_events(int descriptor, short events, Call call);

}  // namespace tenon::os
