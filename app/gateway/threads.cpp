#include "gateway/threads.hpp"

#include <algorithm>
#include <utility>

namespace tenon::gateway {

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  has_job_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  if (last_retired_.joinable()) last_retired_.join();
}

void Workers::run(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    if (closing_ || unfinished_ >= max_threads_ + max_waiting_)
      throw Error(Status::unavailable, "the gateway has too many requests in hand", "Try again in a moment.");
    if (unfinished_ >= threads_.size() && threads_.size() < max_threads_) threads_.emplace_back([this] { work(); });
    jobs_.push_back(std::move(job));
    ++unfinished_;
  }
  has_job_.notify_one();
}

void Workers::wait_until_idle(Call call) {
  wait_quietly(call, mutex_, is_idle_, [&] { return unfinished_ == 0; });
}

void Workers::work() {
  constexpr auto longest_idle = std::chrono::seconds(3);
  std::unique_lock lock(mutex_);
  while (has_job_.wait_for(lock, longest_idle, [&] { return closing_ || !jobs_.empty(); })) {
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;  // what it holds may be slow to free
    lock.lock();
    if (--unfinished_ == 0) is_idle_.notify_all();
  }
  retire(std::move(lock));
}

void Workers::retire(std::unique_lock<std::mutex> lock) {
  const auto self = std::ranges::find(threads_, std::this_thread::get_id(), &std::thread::get_id);
  std::thread earlier = std::exchange(last_retired_, std::move(*self));
  threads_.erase(self);
  lock.unlock();
  if (earlier.joinable()) earlier.join();
}

Ticker::Ticker(Millis pause, std::function<void()> chore)
    : thread_([this, pause, chore = std::move(chore)] {
        std::mutex mutex;
        std::condition_variable never;
        while (true) {
          wait_quietly(CallScope(life_.call(), pause), mutex, never, [] { return false; });
          if (life_.call().cancelled()) return;
          chore();
        }
      }) {}

Ticker::~Ticker() {
  life_.cancel();
  thread_.join();
}

}  // namespace tenon::gateway
