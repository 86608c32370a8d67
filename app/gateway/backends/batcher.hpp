#pragma once

#include <algorithm>
#include <set>
#include <tenon/mutex.hpp>

#include "gateway/threads.hpp"

namespace tenon::gateway {

/// A Batcher collects items for a moment, drops the repeats, and hands the rest to a function on a task. While items
/// keep coming, the batches become rarer, down to one a second. Thread-safe.
template <class Item>
class Batcher {
 public:
  /// If `handle` throws, it gets that item again in the next batch.
  explicit Batcher(std::function<void(const Item&)> handle) : handle_(std::move(handle)) {}
  ~Batcher() { closing_.cancel(); }
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;

  /// Never waits.
  void add(Item item) {
    UniqueLock lock(mutex_);
    waiting_.insert(std::move(item));
    lock.unlock();
    resume();
  }

  /// Takes up the items for which no task could be started. Call it now and then.
  void resume() noexcept {
    const MutexLock lock(mutex_);
    if (is_running_ || waiting_.empty()) return;
    try {
      worker_.run([this] { run(); });
      is_running_ = true;
    } catch (const std::exception&) {
      // The items stay.
    }
  }

 private:
  void run() noexcept {
    constexpr Millis first_pause(30);
    constexpr Millis longest_pause(1000);
    std::set<Item> batch;
    for (Millis pause = first_pause;; pause = std::min(pause * 2, longest_pause)) {
      wait_for_end(CallScope(closing_.call(), pause));
      UniqueLock lock(mutex_);
      batch.merge(waiting_);
      waiting_.clear();
      is_running_ = !batch.empty() && !closing_.cancelled();
      if (!is_running_) return;
      lock.unlock();
      std::erase_if(batch, [&](const Item& item) { return try_to_handle(item); });
    }
  }

  bool try_to_handle(const Item& item) noexcept try {
    handle_(item);
    tasks::yield_if_due();
    return true;
  } catch (const std::exception&) {
    return false;
  }

  const std::function<void(const Item&)> handle_;
  const Cancellation closing_;
  Mutex mutex_;
  std::set<Item> waiting_ TENON_GUARDED_BY(mutex_);
  bool is_running_ TENON_GUARDED_BY(mutex_) = false;
  TaskGroup worker_;
};

}  // namespace tenon::gateway
