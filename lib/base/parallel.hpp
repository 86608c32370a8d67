#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <tenon/task.hpp>
#include <vector>

namespace tenon {

/// Runs `work(index)` for each index below `count`, on enough tasks that a job which waits delays no other. The caller
/// takes part. If any job throws, one exception is rethrown after all have ended.
template <class Work>
void in_parallel(size_t count, Work work) {
  constexpr size_t max_tasks = 128;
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
    std::vector<Task> helpers;
    try {
      while (helpers.size() + 1 < std::min(count, max_tasks)) helpers.emplace_back(take_work);
    } catch (const std::exception&) {
      // Those that have started do all the work.
    }
    take_work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tenon
