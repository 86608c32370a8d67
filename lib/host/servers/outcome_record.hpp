// The record of a server's last outcomes, from which every report of its state is made.
#pragma once

#include <atomic>
#include <optional>
#include <tenon/error.hpp>
#include <tenon/mutex.hpp>

#include "base/time.hpp"

namespace tenon {

/// What the failure of one request says about its server.
enum class Verdict {
  unrelated,  ///< Nothing: it was denied, cancelled, too large or the like.
  answered,   ///< The server works, and has answered with an error.
  doubtful,   ///< Either the request or the server is at fault. A probe can tell which.
  failed,     ///< The server would fail any request.
};

Verdict verdict_on(const Error& error);

/// Returns whether the server or the network is at fault, and not the config or a person.
bool is_servers_fault(const Error& error);

/// Whether one server has failed since its last answer, and when to check it again. Thread-safe.
class OutcomeRecord {
 public:
  static constexpr Millis fault_lifetime = std::chrono::seconds(90);
  static constexpr Millis first_check_pause = std::chrono::seconds(2);
  static constexpr Millis longest_check_pause = std::chrono::seconds(30);

  /// Every call comes here, so it takes no lock while all is well.
  void answered() {
    answers_.fetch_add(1, std::memory_order_relaxed);
    if (has_trouble_) clear();
  }

  /// A count that shows whether the server has answered anyone between two moments.
  uint64_t answers() const { return answers_.load(std::memory_order_relaxed); }

  /// A cancellation is not recorded.
  void failed(Error error, Clock::time_point now);

  /// Makes a check due, for a server that may have stopped answering although no request has failed.
  void ask_for_check(Clock::time_point now);

  /// Returns the last failure, unless an answer has come since. A fault of the server's is forgotten after
  /// `fault_lifetime`, or a load balancer would never try this gateway again. That does not happen while
  /// `is_connected`, since the server would then pass for working: checks find out when it is back.
  std::optional<Error> failure(Clock::time_point now, bool is_connected) const;

  /// Returns whether a check is due, and if so sets a later time for the next.
  bool begin_check(Clock::time_point now);

 private:
  void clear();

  std::atomic<uint64_t> answers_ = 0;
  std::atomic<bool> has_trouble_ = false;  ///< There is a failure, or a check is wanted. Written under the mutex.

  mutable Mutex mutex_;
  std::optional<Error> failure_ TENON_GUARDED_BY(mutex_);
  Clock::time_point failed_at_ TENON_GUARDED_BY(mutex_);
  std::optional<Clock::time_point> check_at_ TENON_GUARDED_BY(mutex_);
  Millis check_pause_ TENON_GUARDED_BY(mutex_) = first_check_pause;
};

}  // namespace tenon
