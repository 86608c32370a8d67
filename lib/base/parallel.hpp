#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <tenon/mutex.hpp>
#include <thread>
#include <vector>

namespace tenon {

/// Runs `work(index)` for each index below `count`, on enough threads that a job which blocks delays no other. The
/// calling thread takes part. If any job throws, one exception is rethrown after all have ended.
template <class Work>
void in_parallel(size_t count, Work work) {
  constexpr size_t max_threads = 128;
  std::atomic<size_t> next = 0;
  Mutex mutex;  // guards `failure`: a local variable takes no annotation
  std::exception_ptr failure;
  const auto take_work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        const MutexLock lock(mutex);
        failure = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t started = 1; started < std::min(count, max_threads); ++started) threads.emplace_back(take_work);
    take_work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tenon
