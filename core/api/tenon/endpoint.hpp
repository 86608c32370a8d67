#pragma once

#include <tenon/abi.h>

#include <string_view>
#include <tenon/bridge.hpp>

namespace tenon {

/// The severity of a log entry. <tenon/abi.h> explains each.
enum class LogLevel : int32_t {
  debug = TENON_LOG_DEBUG,
  info = TENON_LOG_INFO,
  warning = TENON_LOG_WARNING,
  error = TENON_LOG_ERROR,
  child_stderr = TENON_LOG_STDERR,
};

/// One configured server, as a plugin sees it. Copies stay valid as long as the object opened with it.
class Endpoint {
 public:
  explicit Endpoint(const tenon_endpoint* abi) : abi_(abi) {}

  std::string_view name() const { return bridge::from_abi(abi_->name); }
  std::string_view url() const { return bridge::from_abi(abi_->url); }
  size_t max_message_bytes() const { return abi_->max_message_bytes; }

  void log(LogLevel level, std::string_view text) const {
    abi_->log(abi_->ctx, static_cast<int32_t>(level), bridge::to_abi(text));
  }

  /// Has `secret` masked in this server's log and failures from now on.
  void conceal(std::string_view secret) const { abi_->conceal(abi_->ctx, bridge::to_abi(secret)); }

  /// The failure for a message past max_message_bytes().
  Error message_too_large() const {
    return {Status::too_large,
            "the server sent a message of more than " + std::to_string(max_message_bytes()) +
                " bytes (limits.max_message_bytes)",
            "Ask for less, or raise limits.max_message_bytes."};
  }

  const tenon_endpoint* abi() const { return abi_; }

 private:
  const tenon_endpoint* abi_;
};

}  // namespace tenon
