#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <tenon/mutex.hpp>

namespace tenon::panel {

/// Who may use the panel. It is all in memory, so a restart signs everyone out. Thread-safe.
class Admins {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds session_lifetime = std::chrono::days(30);

  /// Returns a key that works once.
  std::string invite(Clock::duration lifetime);

  /// Returns the new session's cookie. Nothing if the key is unknown, used or too old.
  std::optional<std::string> admit(std::string_view key);

  /// Nothing if the cookie is no session's.
  std::optional<std::string> csrf_token_of(std::string_view cookie);

  void dismiss(std::string_view cookie);

 private:
  struct Pass {
    Clock::time_point until;
    std::string csrf_token;
  };
  /// By the secret's hash, so that the time of a look-up tells nothing of it.
  using Passes = std::map<std::string, Pass>;

  static std::string issue(Passes& passes, Clock::duration lifetime);

  Mutex mutex_;
  Passes keys_ TENON_GUARDED_BY(mutex_);
  Passes sessions_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::panel
