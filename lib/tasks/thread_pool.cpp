#include "tasks/thread_pool.hpp"

#include <thread>
#include <utility>

namespace tenon::tasks {

bool ThreadPool::run(std::function<void()> job) noexcept try {
  const MutexLock lock(mutex_);
  if (idle_.empty()) {
    idle_.reserve(thread_count_ + 1);  // so that becoming idle can't fail
    std::thread(&ThreadPool::work, this, std::move(job)).detach();
    ++thread_count_;
  } else {
    idle_.back()->job = std::move(job);
    idle_.back()->has_job.notify_one();
    idle_.pop_back();
  }
  return true;
} catch (const std::exception&) {
  return false;
}

void ThreadPool::work(std::function<void()> job) {
  constexpr auto longest_idle = std::chrono::seconds(2);
  IdleThread self;
  while (job) {
    job();
    UniqueLock lock(mutex_);
    idle_.push_back(&self);
    if (!self.has_job.wait_for(lock, longest_idle, [&] { return self.job != nullptr; })) {
      std::erase(idle_, &self);
      --thread_count_;
    }
    job = std::exchange(self.job, nullptr);
  }
}

}  // namespace tenon::tasks
