#include "gateway/threads.hpp"

#include <tenon/mutex.hpp>
#include <utility>

namespace tenon::gateway {

void TaskGroup::run(std::function<void()> job) {
  const MutexLock lock(mutex_);
  tasks::start([this, job = std::move(job)]() mutable {
    std::exchange(job, nullptr)();  // what it holds is freed before the group counts as idle
    const MutexLock ending(mutex_);
    if (--running_ == 0) is_idle_.notify_all();
  });
  ++running_;
}

void TaskGroup::wait_until_idle(Call call) {
  try_wait_until(call, mutex_, is_idle_, [&]() TENON_REQUIRES(mutex_) { return running_ == 0; });
}

Ticker::Ticker(Millis pause, std::function<void()> task)
    : thread_([this, pause, task = std::move(task)] {
        while (true) {
          wait_for_end(CallScope(life_.call(), pause));
          if (life_.call().cancelled()) return;
          task();
        }
      }) {}

Ticker::~Ticker() {
  life_.cancel();
  thread_.join();
}

}  // namespace tenon::gateway
