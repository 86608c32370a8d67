#include "gateway/threads.hpp"

#include <new>
#include <tenon/mutex.hpp>
#include <utility>

namespace tenon::gateway {

void TaskGroup::run(std::function<void()> job) {
  const MutexLock lock(mutex_);
  tasks::start([this, job = std::move(job)]() mutable {
    try {
      std::exchange(job, nullptr)();  // what it holds is freed before the group counts as idle
    } catch (const std::bad_alloc&) {
      // There is no memory to report it with either.
    }
    const MutexLock ending(mutex_);
    if (--running_ == 0) is_idle_.notify_all();
  });
  ++running_;
}

void TaskGroup::wait_until_idle(Call call) {
  try_wait_until(call, mutex_, is_idle_, [&]() TENON_REQUIRES(mutex_) { return running_ == 0; });
}

Ticker::Ticker(Millis pause, std::function<void()> job)
    : task_([this, pause, job = std::move(job)] {
        while (true) {
          try {
            wait_for_end(CallScope(life_.call(), pause));
            if (life_.call().cancelled()) return;
            job();
          } catch (const std::bad_alloc&) {
            tasks::yield();
          }
        }
      }) {}

}  // namespace tenon::gateway
