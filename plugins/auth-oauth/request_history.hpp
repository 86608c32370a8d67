#pragma once

#include <chrono>
#include <tenon/call.hpp>
#include <unordered_map>
#include <utility>

namespace tenon::oauth {

/// What has been tried for one request.
struct RequestHistory {
  bool retry_is_next = false;
  bool has_new_token = false;
  int step_ups = 0;
};

/// The history of the request that each thread or task is making. A provider hears of no success, but a retry is the
/// next thing that the same caller authorizes. Only a request that has met trouble has an entry.
class RequestHistories {
 public:
  /// Forgets the caller's history, unless this attempt is a retry.
  void begin_attempt() {
    const MutexLock lock(mutex_);
    const auto found = entries_.find(tasks::caller_id());
    if (found != entries_.end() && !std::exchange(found->second.history.retry_is_next, false)) entries_.erase(found);
  }

  /// Use the result at once. A caller that has ended leaves its entry behind, so old ones are dropped.
  RequestHistory& of_caller() {
    constexpr auto lifetime = std::chrono::hours(1);
    const Clock::time_point now = Clock::now();
    const MutexLock lock(mutex_);
    if (now - last_drop_ > lifetime) {
      std::erase_if(entries_, [&](const auto& entry) { return now - entry.second.last_used > lifetime; });
      last_drop_ = now;
    }
    Entry& entry = entries_[tasks::caller_id()];
    entry.last_used = now;
    return entry.history;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    RequestHistory history;
    Clock::time_point last_used;
  };

  Mutex mutex_;
  std::unordered_map<const void*, Entry> entries_ TENON_GUARDED_BY(mutex_);
  Clock::time_point last_drop_ TENON_GUARDED_BY(mutex_) = Clock::now();
};

}  // namespace tenon::oauth
