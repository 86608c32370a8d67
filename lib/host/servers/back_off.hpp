#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace tenon {

/// Spaces out the restarts of a server that keeps failing. The first few come at once.
class BackOff {
 public:
  void connected(Clock::time_point now) { connected_at_ = now; }
  void worked() { failures_ = 0; }

  void failed(Clock::time_point now) {
    if (connected_at_ != Clock::time_point() && now - connected_at_ > healthy_uptime) failures_ = 0;
    connected_at_ = {};
    failures_ = std::min(failures_ + 1, free_failures + 16);
    failed_at_ = now;
  }

  /// Zero when the next attempt may start.
  Millis wait(Clock::time_point now) const {
    if (failures_ <= free_failures) return Millis::zero();
    const Millis pause = std::min(first_pause * (1 << (failures_ - free_failures - 1)), longest_pause);
    return std::max(Millis::zero(), std::chrono::ceil<Millis>(failed_at_ + pause - now));
  }

 private:
  static constexpr int free_failures = 2;
  static constexpr Millis first_pause = std::chrono::seconds(1);
  static constexpr Millis longest_pause = std::chrono::seconds(30);
  static constexpr Millis healthy_uptime = std::chrono::seconds(30);

  int failures_ = 0;
  Clock::time_point connected_at_;
  Clock::time_point failed_at_;
};

}  // namespace tenon
