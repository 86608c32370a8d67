// The decisions of the ListAggregator, apart from its tasks and its clock.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <tenon/error.hpp>
#include <vector>

#include "gateway/threads.hpp"

namespace tenon::gateway {

/// A digest of a server's part of a list. Zero stands for a server that is left out.
using ListDigest = size_t;
inline constexpr ListDigest left_out = 0;

inline ListDigest digest_of(const std::vector<std::string>& items) {
  constexpr ListDigest odd_factor = 1099511628211U;
  ListDigest digest = 1;
  for (const std::string& item : items) digest = digest * odd_factor + std::hash<std::string>()(item);
  return digest;
}

/// A ShownList remembers what some clients know of a server's part of a list, to decide when they must be told.
class ShownList {
 public:
  /// Notes what a client has asked for and is getting. That is never announced, or a server whose list differs each
  /// time would keep its clients listing. Other clients hear of it at the next check.
  void shown(ListDigest digest) {
    has_drifted_ = has_drifted_ || (digest_ && *digest_ != digest);
    digest_ = digest;
  }

  /// Notes what the list is after a sign of change. Returns whether to announce it.
  bool checked(ListDigest digest) {
    const bool is_news = has_drifted_ || digest_ != digest;
    has_drifted_ = false;
    digest_ = digest;
    return is_news;
  }

 private:
  std::optional<ListDigest> digest_;
  bool has_drifted_ = false;  ///< Some clients may have an older list than `digest_`.
};

/// A FetchPolicy decides how long to wait for a server's list, and when to try again after a failure.
class FetchPolicy {
 public:
  /// Returns until when a list waits for a fetch that began at `began`, which is `now` for a new one.
  Clock::time_point deadline(Clock::time_point began, Millis list_wait, Clock::time_point now) const {
    return has_timed_out_ || (is_slow_ && began >= now) ? now : began + list_wait;
  }

  /// A list has gone out without the server, which had not answered.
  void missed() { is_slow_ = true; }

  void failed(Status why, Clock::time_point now) {
    has_timed_out_ = has_timed_out_ || is_slow_ || why == Status::timeout;
    retry_pause_ = std::clamp(retry_pause_ * 2, first_retry_pause, longest_retry_pause);
    retry_at_ = now + retry_pause_;
  }

  /// Returns whether the answer has come too late for some list.
  bool succeeded() {
    const bool is_late = is_slow_ || has_timed_out_;
    *this = {};
    return is_late;
  }

  bool may_retry(Clock::time_point now) const { return now >= retry_at_; }

 private:
  static constexpr Millis first_retry_pause = std::chrono::seconds(1);
  static constexpr Millis longest_retry_pause = std::chrono::minutes(1);

  bool is_slow_ = false;        ///< It has let a list wait in vain, and not answered since.
  bool has_timed_out_ = false;  ///< And a fetch has failed, so no list waits for it until it answers.
  Millis retry_pause_{};
  Clock::time_point retry_at_;
};

}  // namespace tenon::gateway
