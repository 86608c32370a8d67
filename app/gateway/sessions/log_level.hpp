// MCP's log levels.
#pragma once

#include <tenon/json.hpp>
#include <tenon/mcp/protocol.hpp>

namespace tenon::gateway {

using mcp::log_levels;

inline constexpr int no_log_level = -1;

/// An index into log_levels, or no_log_level.
inline int severity_of(json::View level) {
  const auto* found = std::find_if(log_levels.begin(), log_levels.end(), [&](auto name) { return level.is(name); });
  return found == log_levels.end() ? no_log_level : static_cast<int>(found - log_levels.begin());
}

/// Throws Status::invalid for anything but a level.
inline int required_severity(json::View level) {
  const int severity = severity_of(level);
  if (severity == no_log_level) throw Error(Status::invalid, "the log level is none of MCP's, from debug to emergency");
  return severity;
}

}  // namespace tenon::gateway
