#pragma once

#include <tenon/call.hpp>

namespace tenon {

/// A lock that lets one task or thread at a time do something slow. One that waits keeps its own deadline and can be
/// cancelled. It does for tasks what Turns, whose layout is released, does for threads.
class TaskTurns {
 public:
  /// Holds the lock for as long as it lives.
  class Turn {
   public:
    Turn(TaskTurns& turns, Call call) : turns_(turns) {
      const void* const self = tasks::caller_id();
      wait_until(call, turns_.mutex_, turns_.freed_, [&]() TENON_REQUIRES(turns_.mutex_) {
        if (turns_.holder_ == self) throw Error(Status::invalid, "this step depends on itself");
        if (!turns_.holder_) turns_.holder_ = self;
        return turns_.holder_ == self;
      });
    }
    ~Turn() {
      const MutexLock lock(turns_.mutex_);
      turns_.holder_ = nullptr;
      turns_.freed_.notify_one();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    TaskTurns& turns_;
  };

  [[nodiscard]] Turn take(Call call) { return {*this, call}; }

 private:
  Mutex mutex_;
  Condition freed_;
  const void* holder_ TENON_GUARDED_BY(mutex_) = nullptr;
};

}  // namespace tenon
