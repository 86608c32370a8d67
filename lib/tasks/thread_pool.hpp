#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <tenon/mutex.hpp>

namespace tenon::tasks {

/// A ThreadPool runs each job at once, on an idle thread or a new one. A thread that stays idle ends. The threads are
/// detached, so the pool must never be destroyed.
class ThreadPool {
 public:
  /// `job` must not throw. False if no thread can be had.
  bool run(std::function<void()> job) noexcept;

 private:
  void work();

  Mutex mutex_;
  std::condition_variable has_job_;
  std::deque<std::function<void()>> jobs_ TENON_GUARDED_BY(mutex_);
  size_t idle_threads_ TENON_GUARDED_BY(mutex_) = 0;
};

}  // namespace tenon::tasks
