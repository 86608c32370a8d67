// The gateway's thread pool and timer thread, and helpers for cancellation.
#pragma once

#include <deque>
#include <functional>
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>
#include <thread>
#include <vector>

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

/// A thread pool. Threads are made when needed, reused, and ended when idle. The destructor waits for every job.
class Workers {
 public:
  Workers(size_t max_threads, size_t max_waiting) : max_threads_(max_threads), max_waiting_(max_waiting) {}
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  /// Throws Status::unavailable if there is no room. `job` must not throw.
  void run(std::function<void()> job);

  /// Returns once no job is left, or `call` has ended.
  void wait_until_idle(Call call);

 private:
  void work();
  /// Takes the calling thread out of the pool. Returns the one that retired before it, to be joined.
  std::thread retire() TENON_REQUIRES(mutex_);

  const size_t max_threads_;
  const size_t max_waiting_;
  Mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable is_idle_;
  std::deque<std::function<void()>> jobs_ TENON_GUARDED_BY(mutex_);
  size_t unfinished_ TENON_GUARDED_BY(mutex_) = 0;
  bool closing_ TENON_GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_ TENON_GUARDED_BY(mutex_);
  std::thread last_retired_ TENON_GUARDED_BY(mutex_);  // it has joined the one before it
};

/// A thread that runs a task at intervals, for as long as this object lives.
class Ticker {
 public:
  /// `task` must not throw.
  Ticker(Millis pause, std::function<void()> task);
  ~Ticker();
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

 private:
  CallScope life_;
  std::thread thread_;
};

/// Waits as wait_until() does, but returns false where that throws.
template <class Ready>
bool wait_quietly(Call call, Mutex& mutex, std::condition_variable& changed, Ready ready) TENON_EXCLUDES(mutex) {
  try {
    wait_until(call, mutex, changed, ready);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tenon::gateway
