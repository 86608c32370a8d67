// Waiting that works on a thread and on a task alike. <tenon/task.hpp> explains tasks.
#pragma once

#include <tenon/services/scheduler.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

namespace tenon {
namespace tasks {

/// The scheduler, or null where none is in use. Each program and shared library has its own copy of this pointer.
inline std::atomic<const tenon_scheduler*> scheduler = nullptr;

/// The task that calls, or null for a plain thread.
inline void* current() {
  const tenon_scheduler* table = scheduler;
  return table ? table->current() : nullptr;
}

/// Tells the calling task or thread from all others that are running. It takes the place of a thread's id.
inline const void* caller_id() {
  thread_local const char thread = 0;
  const void* task = current();
  return task ? task : &thread;
}

}  // namespace tasks

/// A condition variable on which a task can wait without holding its thread. Wait with wait_until() in
/// <tenon/call.hpp>. Waiters are woken in the order in which they came.
class Condition {
 public:
  Condition() = default;
  Condition(const Condition&) = delete;
  Condition& operator=(const Condition&) = delete;

  void notify_one() {
    const std::lock_guard lock(mutex_);
    if (first_) wake(*first_);
  }

  void notify_all() {
    const std::lock_guard lock(mutex_);
    while (first_) wake(*first_);
  }

  /// A Waiter is one task's or thread's place in the queue of a Condition.
  class Waiter {
   public:
    explicit Waiter(Condition& condition) : condition_(condition), task_(tasks::current()) {
      if (!task_) thread_woken_.emplace();
    }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;

    /// Releases `held` until it is woken or `timeout` has passed. It may return early.
    void wait_for(std::unique_lock<std::mutex>& held, std::chrono::milliseconds timeout) {
      std::unique_lock lock(condition_.mutex_);
      condition_.add(*this);
      held.unlock();
      if (thread_woken_) {
        thread_woken_->wait_for(lock, timeout);
      } else {
        lock.unlock();
        tasks::scheduler.load()->suspend(nullptr, 0, timeout.count());
        lock.lock();
      }
      if (next_) condition_.remove(*this);
      lock.unlock();
      held.lock();
    }

    /// Wakes this one alone, if it is waiting.
    void wake() {
      const std::lock_guard lock(condition_.mutex_);
      if (next_) condition_.wake(*this);
    }

   private:
    friend class Condition;

    Condition& condition_;
    void* const task_;
    std::optional<std::condition_variable> thread_woken_;
    Waiter* previous_ = nullptr;
    Waiter* next_ = nullptr;  ///< Null unless it is in the queue, which is a circular list.
  };

 private:
  void add(Waiter& waiter) {
    if (!first_) first_ = waiter.previous_ = &waiter;
    waiter.next_ = first_;
    waiter.previous_ = first_->previous_;
    waiter.previous_->next_ = first_->previous_ = &waiter;
  }

  void remove(Waiter& waiter) {
    waiter.previous_->next_ = waiter.next_;
    waiter.next_->previous_ = waiter.previous_;
    if (first_ == &waiter) first_ = waiter.next_ == &waiter ? nullptr : waiter.next_;
    waiter.next_ = nullptr;
  }

  void wake(Waiter& waiter) {
    remove(waiter);
    if (waiter.thread_woken_) return waiter.thread_woken_->notify_one();
    tasks::scheduler.load()->resume(waiter.task_);
  }

  std::mutex mutex_;  // guards the queue
  Waiter* first_ = nullptr;
};

}  // namespace tenon
