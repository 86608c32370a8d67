#pragma once

#include <string>
#include <tenon/call.hpp>

namespace tenon {

using Clock = std::chrono::steady_clock;

/// Returns the current time in UTC, as RFC 3339 with milliseconds.
std::string timestamp();

/// Formats a duration for a message, such as "30 s" or "0.5 s".
std::string in_seconds(Millis duration);

}  // namespace tenon
