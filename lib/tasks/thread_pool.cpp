#include "tasks/thread_pool.hpp"

#include <thread>

namespace tenon::tasks {

bool ThreadPool::run(std::function<void()> job) noexcept try {
  const MutexLock lock(mutex_);
  if (jobs_.size() >= idle_threads_) {
    std::thread([this] { work(); }).detach();
    ++idle_threads_;
  }
  jobs_.push_back(std::move(job));
  has_job_.notify_one();
  return true;
} catch (const std::exception&) {
  return false;
}

void ThreadPool::work() {
  constexpr auto longest_idle = std::chrono::seconds(2);
  UniqueLock lock(mutex_);
  while (has_job_.wait_for(lock, longest_idle, [&]() TENON_REQUIRES(mutex_) { return !jobs_.empty(); })) {
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    --idle_threads_;
    lock.unlock();
    job();
    lock.lock();
    ++idle_threads_;
  }
  --idle_threads_;
}

}  // namespace tenon::tasks
