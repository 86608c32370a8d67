// The one word for how a server is.
#pragma once

#include <tenon/roster.hpp>

namespace tenon::gateway {

inline std::string_view state_after(const Error& failure) {
  if (failure.status == Status::untrusted) return "untrusted";
  return failure.status == Status::auth_required ? "sign-in-needed" : "failed";
}

inline std::string_view state_of(const ServerActivity& server, bool is_trusted) {
  if (!server.enabled) return "disabled";
  if (server.failure) return state_after(*server.failure);
  if (server.connections > 0) return "connected";
  return is_trusted ? "idle" : "untrusted";
}

}  // namespace tenon::gateway
