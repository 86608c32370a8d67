#include "gateway/threads.hpp"

#include <algorithm>
#include <tenon/mutex.hpp>
#include <utility>

namespace tenon::gateway {

Workers::~Workers() {
  {
    const MutexLock lock(mutex_);
    closing_ = true;
  }
  has_job_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  if (last_retired_.joinable()) last_retired_.join();
}

void Workers::run(std::function<void()> job) {
  {
    const MutexLock lock(mutex_);
    if (closing_ || unfinished_ >= max_threads_ + max_waiting_)
      throw Error(Status::unavailable, "the gateway has too many requests in progress", "Try again in a moment.");
    if (unfinished_ >= threads_.size() && threads_.size() < max_threads_) threads_.emplace_back([this] { work(); });
    jobs_.push_back(std::move(job));
    ++unfinished_;
  }
  has_job_.notify_one();
}

void Workers::wait_until_idle(Call call) {
  wait_quietly(call, mutex_, is_idle_, [&]() TENON_REQUIRES(mutex_) { return unfinished_ == 0; });
}

void Workers::work() {
  constexpr auto longest_idle = std::chrono::seconds(3);
  UniqueLock lock(mutex_);
  while (has_job_.wait_for(lock, longest_idle, [&]() TENON_REQUIRES(mutex_) { return closing_ || !jobs_.empty(); })) {
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;  // what it holds may be slow to free
    lock.lock();
    if (--unfinished_ == 0) is_idle_.notify_all();
  }
  std::thread earlier = retire();
  lock.unlock();
  if (earlier.joinable()) earlier.join();
}

std::thread Workers::retire() {
  const auto self = std::ranges::find(threads_, std::this_thread::get_id(), &std::thread::get_id);
  std::thread earlier = std::exchange(last_retired_, std::move(*self));
  threads_.erase(self);
  return earlier;
}

Ticker::Ticker(Millis pause, std::function<void()> task)
    : thread_([this, pause, task = std::move(task)] {
        Mutex mutex;  // only for the wait
        std::condition_variable never;
        while (true) {
          wait_quietly(CallScope(life_.call(), pause), mutex, never, [] { return false; });
          if (life_.call().cancelled()) return;
          task();
        }
      }) {}

Ticker::~Ticker() {
  life_.cancel();
  thread_.join();
}

}  // namespace tenon::gateway
