#pragma once

#include <chrono>
#include <optional>
#include <random>
#include <tenon/call.hpp>

namespace tenon::http {

/// A ReconnectBackoff spaces out the attempts to reopen a stream, with pauses that grow. Only a stream that was useful
/// resets the pause.
class ReconnectBackoff {
 public:
  explicit ReconnectBackoff(Millis first_pause) : first_pause_(first_pause) {}

  /// Attempts since the last one that was of use.
  int attempts() const { return attempts_; }

  /// Notes the end of an attempt. A stream that stayed open for long was of use even if it was quiet.
  void ended(bool made_progress) {
    if (made_progress || Clock::now() - started_ > healthy_uptime) attempts_ = 0;
  }

  /// Waits until the next attempt is due, and never for less than the server's `retry`.
  void wait(std::optional<Millis> retry, Call call) {
    const Millis own = retry && attempts_ == 0 ? shortest_pause : jittered_pause();
    call.sleep(std::max(own, retry.value_or(Millis::zero())));
    ++attempts_;
    started_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr Millis shortest_pause{10};
  static constexpr Millis longest_pause = std::chrono::seconds(60);
  static constexpr Millis healthy_uptime = std::chrono::seconds(10);

  Millis jittered_pause() const {
    const Millis pause = std::min(first_pause_ * (1 << std::min(attempts_, 16)), longest_pause);
    std::random_device random;
    return Millis(std::uniform_int_distribution<Millis::rep>(pause.count() / 2, pause.count())(random));
  }

  Millis first_pause_;
  int attempts_ = 0;
  Clock::time_point started_ = Clock::now();
};

}  // namespace tenon::http
