// The gateway's background work, and helpers for cancellation.
#pragma once

#include <functional>
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>
#include <tenon/task.hpp>

namespace tenon::gateway {

using Clock = std::chrono::steady_clock;

/// A link between two cancellations: while it lives, cancelling `cause` cancels `effect`.
class CancelLink {
 public:
  CancelLink(const Cancellation& cause, const Cancellation& effect) : CancelLink(cause.call(), effect) {}
  CancelLink(Call cause, const Cancellation& effect) : link_(cause, Cancel{effect}) {}

 private:
  struct Cancel {
    Cancellation effect;
    void operator()() const { effect.cancel(); }
  };

  OnCancel<Cancel> link_;
};

/// A TaskGroup runs each job on a task of its own. The destructor waits for every job.
class TaskGroup {
 public:
  TaskGroup() = default;
  ~TaskGroup() { wait_until_idle(CallScope()); }
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;

  /// Throws Status::unavailable if no task can be started. `job` may throw only std::bad_alloc, which ends it.
  void run(std::function<void()> job);

  /// Returns once no job is left, or `call` has ended.
  void wait_until_idle(Call call);

 private:
  Mutex mutex_;
  Condition is_idle_;
  size_t running_ TENON_GUARDED_BY(mutex_) = 0;
};

/// A task that runs a job at intervals, for as long as this object lives.
class Ticker {
 public:
  /// `job` may throw only std::bad_alloc, which ends that run of it.
  Ticker(Millis pause, std::function<void()> job);
  ~Ticker() { life_.cancel(); }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

 private:
  CallScope life_;
  Task task_;
};

}  // namespace tenon::gateway
