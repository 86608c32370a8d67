// Tasks. A task is a function with a stack of its own that runs on the host's event loop, and holds no thread while it
// waits. Code on a task reads as blocking code does, and the same code runs on a plain thread. It keeps three rules:
//
//  1. It waits only with wait_until() and a Condition, Call::sleep, TaskTurns, Semaphore, Task or a service.
//  2. It holds no Mutex while it waits, since the next task on that thread may want it. A TaskMutex may be held.
//  3. It hands what would hold up the loop to offload() or run_blocking().
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <system_error>
#include <tenon/call.hpp>
#include <thread>
#include <tuple>
#include <type_traits>
#include <utility>

namespace tenon {

/// A Semaphore lets a fixed number of tasks or threads do something at once. The others wait their turn.
class Semaphore {
 public:
  explicit Semaphore(size_t permits) : free_(permits) {}

  /// Throws as Call::check does.
  void acquire(Call call) {
    wait_until(call, mutex_, freed_, [&]() TENON_REQUIRES(mutex_) { return take_one(); });
  }

  /// Waits for as long as it takes.
  void acquire() {
    try_wait_until(CallScope(), mutex_, freed_, [&]() TENON_REQUIRES(mutex_) { return take_one(); });
  }

  bool try_acquire() {
    const MutexLock lock(mutex_);
    return take_one();
  }

  void release() {
    const MutexLock lock(mutex_);
    ++free_;
    freed_.notify_one();
  }

  /// A Permit acquires for as long as it lives.
  class Permit {
   public:
    Permit(Semaphore& from, Call call) : from_(from) { from_.acquire(call); }
    explicit Permit(Semaphore& from) : from_(from) { from_.acquire(); }
    ~Permit() { from_.release(); }
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;

   private:
    Semaphore& from_;
  };

 private:
  bool take_one() TENON_REQUIRES(mutex_) {
    if (free_ == 0) return false;
    --free_;
    return true;
  }

  Mutex mutex_;
  Condition freed_;
  size_t free_ TENON_GUARDED_BY(mutex_);
};

namespace tasks {

/// The implementation of TaskMutex.
class BinarySemaphore {
 public:
  void lock() {
    if (!try_lock()) permit_.acquire();
  }
  bool try_lock() { return permit_.try_acquire(); }
  void unlock() { permit_.release(); }

 private:
  Semaphore permit_{1};
};

inline Error out_of_threads() {
  return Error(Status::unavailable, "no thread can be started",
               "Try again in a moment, or raise the limit on processes (`ulimit -u`, TasksMax).")
      .before_it_ran();
}

/// Lets the other tasks that are ready run first, so that their work can join the caller's. It costs nothing if there
/// are none.
inline void yield() {
  if (current()) scheduler.load()->yield(0);
}

/// For a loop that may never have to wait, such as one that reads from a fast sender.
inline void yield_if_due() {
  if (current()) scheduler.load()->yield(1);
}

/// Starts `work` on a task that nobody joins. `work` must not throw, and a scheduler must be in use.
/// Throws Status::unavailable if there is no room for another task.
inline void start(std::function<void()> work) {
  using Work = std::function<void()>;
  auto owned = std::make_unique<Work>(std::move(work));
  const auto run = [](void* given) noexcept { (*std::unique_ptr<Work>(static_cast<Work*>(given)))(); };
  if (scheduler.load()->start(run, owned.get()) == 0) {
    throw Error(Status::unavailable, "there is no memory or thread for another task",
                "Try again in a moment, or raise the limits (`ulimit -a`, vm.max_map_count).")
        .before_it_ran();
  }
  std::ignore = owned.release();
}

/// Runs `work` on a thread while the calling task waits, and rethrows what it throws. False if there is no thread.
inline bool try_on_thread(const std::function<void()>& work) {
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr failure;
  } job{work, nullptr};
  const auto run = [](void* given) noexcept {
    Job& running = *static_cast<Job*>(given);
    try {
      running.work();
    } catch (...) {
      running.failure = std::current_exception();
    }
  };
  if (scheduler.load()->run_on_thread(run, &job) == 0) return false;
  if (job.failure) std::rethrow_exception(job.failure);
  return true;
}

/// Runs `work`, which may block for any time, on a thread. The caller bounds how many do so at once.
/// Throws Status::unavailable if there is no thread.
inline void run_blocking(const std::function<void()>& work) {
  if (!current()) return work();
  if (!try_on_thread(work)) throw out_of_threads();
}

/// As run_blocking(), on one of a few threads, or in place if there are none.
inline void run_briefly(const std::function<void()>& work) {
  static Semaphore threads(8);
  if (const Semaphore::Permit permit(threads); try_on_thread(work)) return;
  work();  // without the permit, since it may offload in its turn
}

/// Runs `work`, which computes or uses the disk, off the event loop, and returns its result.
template <class Work>
auto offload(Work work) -> decltype(work()) {
  if (!current()) return work();
  if constexpr (std::is_void_v<decltype(work())>) {
    run_briefly(std::ref(work));
  } else {
    std::optional<decltype(work())> result;
    run_briefly([&] { result.emplace(work()); });
    return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): the work has run or thrown
  }
}

/// Does as offload() if there are so many bytes to work on that others would notice the wait.
template <class Work>
auto offload_if_large(size_t bytes, Work work) -> decltype(work()) {
  constexpr size_t large = size_t{256} << 10U;
  return bytes < large ? work() : offload(std::move(work));
}

}  // namespace tasks

/// A mutex that may be held during a wait. Locking it has no deadline, so its holders' waits must have one.
using TaskMutex = AnnotatedMutex<tasks::BinarySemaphore>;

/// A Task runs a function in the background, and its destructor waits for the end. It is a task if its maker is one or
/// the application prefers tasks, and otherwise a thread.
class Task {
 public:
  Task() = default;

  /// `work` must not throw. Throws Status::unavailable if it can't be started.
  explicit Task(std::function<void()> work) : state_(std::make_shared<State>()) {
    auto run = [state = state_, work = std::move(work)]() mutable {
      std::exchange(work, nullptr)();
      const MutexLock lock(state->mutex);
      state->has_ended = true;
      state->ended.notify_all();
    };
    const tenon_scheduler* scheduler = tasks::scheduler;
    if (scheduler && (scheduler->current() || scheduler->is_preferred() != 0)) {
      tasks::start(std::move(run));
      return;
    }
    try {
      thread_ = std::thread(std::move(run));
    } catch (const std::system_error&) {
      throw tasks::out_of_threads();
    }
  }

  Task(Task&&) noexcept = default;
  /// Only to one that is not joinable.
  Task& operator=(Task&&) noexcept = default;
  ~Task() { join(); }

  /// Whether it was started and has not been joined.
  bool joinable() const { return state_ != nullptr; }

  void join() noexcept {
    if (!state_) return;
    State& state = *state_;
    try_wait_until(CallScope(), state.mutex, state.ended,
                   [&]() TENON_REQUIRES(state.mutex) { return state.has_ended; });
    if (thread_.joinable()) thread_.join();
    state_.reset();
  }

 private:
  struct State {
    Mutex mutex;
    Condition ended;
    bool has_ended TENON_GUARDED_BY(mutex) = false;
  };

  std::shared_ptr<State> state_;
  std::thread thread_;
};

}  // namespace tenon
