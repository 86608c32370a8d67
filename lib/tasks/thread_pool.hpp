#pragma once

#include <condition_variable>
#include <functional>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon::tasks {

/// A ThreadPool runs each job at once, on an idle thread or a new one. A thread that stays idle ends. The threads are
/// detached, so the pool must never be destroyed.
class ThreadPool {
 public:
  /// `job` must not throw. False if no thread can be had.
  bool run(std::function<void()> job) noexcept;

 private:
  struct IdleThread {
    std::condition_variable has_job;
    std::function<void()> job;
  };

  void work(std::function<void()> job);

  Mutex mutex_;
  /// The next job goes to the last, so that a trickle of jobs keeps only one thread alive.
  std::vector<IdleThread*> idle_ TENON_GUARDED_BY(mutex_);
  size_t thread_count_ TENON_GUARDED_BY(mutex_) = 0;
};

}  // namespace tenon::tasks
