// Deadlines and cancellation.
#pragma once

#include <tenon/abi.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <tenon/condition.hpp>
#include <tenon/error.hpp>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon {

using Millis = std::chrono::milliseconds;

/// Long enough to mean "no limit", and short enough to add to any clock.
inline constexpr Millis forever = std::chrono::hours(24 * 365 * 50);

/// A Call carries the deadline and the cancellation of one operation. It is a borrowed view: pass it by value, and
/// never keep it.
class Call {
 public:
  explicit Call(const tenon_call* abi) : abi_(abi) {}

  /// It grows with progress and while a person is asked, so ask again after a wait.
  Millis remaining() const { return Millis(abi_->remaining_ms(abi_->ctx)); }
  bool cancelled() const { return abi_->cancelled(abi_->ctx) != 0; }

  /// Whether a person may be asked something on its behalf.
  bool is_attended() const { return (abi_->flags & TENON_CALL_ATTENDED) != 0; }

  /// Throws if the call was cancelled or its time is up.
  void check() const {
    if (cancelled()) fail(Status::cancelled, "cancelled");
    if (remaining() <= Millis::zero()) fail(Status::timeout, "timed out");
  }

  /// Blocks until `ready`, which runs with `mutex` held, returns true. Throws as check() does.
  /// The caller must not hold `mutex`. It holds its thread, so code that may run on a task uses a Condition instead.
  template <class Ready>
  void wait(std::mutex& mutex, std::condition_variable& changed, Ready ready) const;

  /// Throws as check() does.
  void sleep(Millis duration) const;

  const tenon_call* abi() const { return abi_; }

 private:
  [[noreturn, gnu::noinline]] static void fail(Status status, const char* cause) { throw Error(status, cause); }

  const tenon_call* abi_;
};

/// A cancellation callback. While it lives, cancelling the call runs `wake`: on any thread, and at once if the call is
/// already cancelled.
template <class Wake>
class OnCancel {
 public:
  OnCancel(Call call, Wake wake)
      : call_(call.abi()), wake_(std::move(wake)), ticket_(call_->on_cancel(call_->ctx, &run, this)) {}
  ~OnCancel() { call_->off_cancel(call_->ctx, ticket_); }
  OnCancel(const OnCancel&) = delete;
  OnCancel& operator=(const OnCancel&) = delete;

 private:
  static void run(void* self) noexcept { static_cast<OnCancel*>(self)->wake_(); }

  const tenon_call* call_;
  Wake wake_;
  uint64_t ticket_;
};

/// A scope in which the call's deadline does not advance, for use while a person is being asked.
class ClockPause {
 public:
  explicit ClockPause(Call call) : call_(call.abi()) { call_->pause(call_->ctx, 1); }
  ~ClockPause() { call_->pause(call_->ctx, 0); }
  ClockPause(const ClockPause&) = delete;
  ClockPause& operator=(const ClockPause&) = delete;

 private:
  const tenon_call* call_;
};

/// The owner of a Call's deadline and cancellation. A scope with a parent also ends when the parent does.
class CallScope {
 public:
  explicit CallScope(Millis timeout = forever) : deadline_(timeout == forever ? unlimited : now() + timeout.count()) {}
  explicit CallScope(Call parent, Millis timeout = forever) : CallScope(timeout) {
    parent_ = parent.abi();
    abi_.flags = parent_->flags;
    parent_link_.emplace(parent, Canceller{this});
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  // NOLINTNEXTLINE(google-explicit-constructor): a scope stands wherever its call is wanted
  operator Call() const { return Call(&abi_); }
  Call call() const { return *this; }

  void cancel() {
    const MutexLock lock(wakers_mutex_);
    if (cancelled_.exchange(true)) return;
    for (const Waker& waker : wakers_) waker.wake(waker.arg);
  }

  /// Only before the call is handed on. A scope with a parent starts out as that is.
  void set_attended(bool attended) { abi_.flags = attended ? TENON_CALL_ATTENDED : 0U; }

  /// Moves the deadline to `timeout` from now.
  void restart(Millis timeout) {
    const MutexLock lock(clock_mutex_);
    deadline_ = (pauses_ > 0 ? paused_at_ : now()) + timeout.count();
  }

  /// Whether this scope's own time is up, whatever its parent's.
  bool expired() const { return own_remaining() == 0; }

 private:
  struct Waker {
    uint64_t ticket;
    void (*wake)(void*);
    void* arg;
  };
  struct Canceller {
    CallScope* scope;
    void operator()() const { scope->cancel(); }
  };

  /// A deadline that needs no look at the clock. Most scopes have no limit of their own.
  static constexpr int64_t unlimited = INT64_MAX / 2;

  static CallScope& self(void* ctx) { return *static_cast<CallScope*>(ctx); }
  static int64_t now() {
    return std::chrono::duration_cast<Millis>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  int64_t own_remaining() const {
    const MutexLock lock(clock_mutex_);
    if (deadline_ >= unlimited) return forever.count();
    return std::max<int64_t>(0, deadline_ - (pauses_ > 0 ? paused_at_ : now()));
  }

  static int64_t remaining_ms(void* ctx) noexcept {
    const tenon_call* parent = self(ctx).parent_;
    const int64_t own = self(ctx).own_remaining();
    return parent ? std::min(own, parent->remaining_ms(parent->ctx)) : own;
  }

  static uint64_t on_cancel(void* ctx, void (*wake)(void*), void* arg) noexcept {
    CallScope& scope = self(ctx);
    const MutexLock lock(scope.wakers_mutex_);
    if (scope.cancelled_) wake(arg);
    scope.wakers_.push_back({++scope.last_ticket_, wake, arg});
    return scope.last_ticket_;
  }

  static void off_cancel(void* ctx, uint64_t ticket) noexcept {
    CallScope& scope = self(ctx);
    const MutexLock lock(scope.wakers_mutex_);
    const auto found = std::ranges::lower_bound(scope.wakers_, ticket, {}, &Waker::ticket);
    if (found != scope.wakers_.end() && found->ticket == ticket) scope.wakers_.erase(found);
  }

  static void pause(void* ctx, int32_t paused) noexcept {
    CallScope& scope = self(ctx);
    if (scope.parent_) scope.parent_->pause(scope.parent_->ctx, paused);
    const MutexLock lock(scope.clock_mutex_);
    if (paused != 0 && scope.pauses_++ == 0) scope.paused_at_ = now();
    if (paused == 0 && --scope.pauses_ == 0) scope.deadline_ += now() - scope.paused_at_;
  }

  tenon_call abi_{sizeof(tenon_call),
                  0,
                  this,
                  &remaining_ms,
                  [](void* ctx) noexcept -> int32_t { return self(ctx).cancelled_ ? 1 : 0; },
                  &on_cancel,
                  &off_cancel,
                  &pause,
                  nullptr,
                  [](void*, const tenon_failure*) noexcept {}};
  const tenon_call* parent_ = nullptr;

  // Two mutexes, because a waiter reads the clock under a lock that its own waker takes.
  mutable Mutex clock_mutex_;
  int64_t deadline_ TENON_GUARDED_BY(clock_mutex_);
  int64_t paused_at_ TENON_GUARDED_BY(clock_mutex_) = 0;
  int pauses_ TENON_GUARDED_BY(clock_mutex_) = 0;

  Mutex wakers_mutex_;
  std::atomic<bool> cancelled_ = false;
  std::vector<Waker> wakers_ TENON_GUARDED_BY(wakers_mutex_);
  uint64_t last_ticket_ TENON_GUARDED_BY(wakers_mutex_) = 0;

  std::optional<OnCancel<Canceller>> parent_link_;  // last, so that it is undone first
};

template <class Ready>
void Call::wait(std::mutex& mutex, std::condition_variable& changed, Ready ready) const {
  const OnCancel wake(*this, [&] {
    const std::lock_guard lock(mutex);
    changed.notify_all();
  });
  std::unique_lock lock(mutex);
  while (!ready()) {
    check();
    changed.wait_for(lock, remaining());
  }
}

/// Call::wait, for a predicate that requires `mutex`.
template <class Ready>
void wait_until(Call call, Mutex& mutex, std::condition_variable& changed, Ready ready) TENON_EXCLUDES(mutex) {
  // Call::wait holds the mutex through a standard lock, which the analysis does not see.
  call.wait(mutex, changed, [&]() TENON_NO_THREAD_SAFETY_ANALYSIS { return ready(); });
}

/// Waits until `ready`, which runs with `mutex` held, returns true. False if `call` ends first.
template <class Ready>
bool try_wait_until(Call call, Mutex& mutex, Condition& changed, Ready ready) TENON_EXCLUDES(mutex) {
  // The analysis can't tell that the predicate's mutex is this one.
  const auto is_ready = [&]() TENON_NO_THREAD_SAFETY_ANALYSIS { return ready(); };
  if (const MutexLock lock(mutex); is_ready()) return true;
  Condition::Waiter waiter(changed);
  const OnCancel wake(call, [&] {
    const MutexLock lock(mutex);
    waiter.wake();
  });
  UniqueLock lock(mutex);
  while (!is_ready()) {
    const Millis remaining = call.remaining();
    if (call.cancelled() || remaining <= Millis::zero()) return false;
    waiter.wait_for(lock, remaining);
  }
  return true;
}

/// The same, but throws as Call::check does.
template <class Ready>
void wait_until(Call call, Mutex& mutex, Condition& changed, Ready ready) TENON_EXCLUDES(mutex) {
  while (!try_wait_until(call, mutex, changed, ready)) call.check();
}

/// Waits until the call is cancelled or its time is up.
inline void wait_for_end(Call call) {
  Mutex mutex;
  Condition never;
  try_wait_until(call, mutex, never, [] { return false; });
}

inline void Call::sleep(Millis duration) const {
  wait_for_end(CallScope(*this, duration));
  check();
}

}  // namespace tenon
