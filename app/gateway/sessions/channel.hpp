#pragma once

#include <string_view>
#include <tenon/call.hpp>

namespace tenon::gateway {

/// How often a quiet stream shows proxies that it is in use.
inline constexpr Millis keep_alive_pause = std::chrono::seconds(15);

/// A way to a client.
class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// One JSON-RPC message on one line. Returns false if the client can't be reached this way.
  virtual bool send(std::string_view message) noexcept = 0;

  virtual void keep_alive() noexcept {}
};

}  // namespace tenon::gateway
