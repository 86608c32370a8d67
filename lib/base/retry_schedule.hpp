#pragma once

#include <algorithm>
#include <optional>
#include <tenon/mutex.hpp>

#include "base/time.hpp"

namespace tenon {

/// A RetrySchedule says when to repeat an attempt: soon at first, then every two seconds. It is thread-safe.
class RetrySchedule {
 public:
  void attempted(Clock::time_point now) {
    const MutexLock lock(mutex_);
    pause_ = std::clamp(pause_ * 2, first_pause, longest_pause);
    due_at_ = now + pause_;
  }

  /// Returns true once for each attempt, when its pause is over.
  bool take_due(Clock::time_point now) {
    const MutexLock lock(mutex_);
    if (!due_at_ || now < *due_at_) return false;
    due_at_.reset();
    return true;
  }

 private:
  static constexpr Millis first_pause{250};
  static constexpr Millis longest_pause{2000};

  Mutex mutex_;
  Millis pause_ TENON_GUARDED_BY(mutex_){};
  std::optional<Clock::time_point> due_at_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon
