// Helpers for file descriptors and errno, shared by the Linux source files here and in plugins. Portable code does not
// include this.
#pragma once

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

/// Blocks until poll reports one of `events` or a failure. False if `call` ended first.
/// `cancelled` is an event that is not set, through which a cancellation wakes it.
bool await_events(int descriptor, short events, Call call, const Handle& cancelled = make_event());

}  // namespace tenon::os
