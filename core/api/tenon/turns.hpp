#pragma once

#include <condition_variable>
#include <tenon/call.hpp>
#include <thread>

namespace tenon {

/// A lock that lets one thread or task at a time do something slow. Unlike with a mutex, one that waits keeps its own
/// deadline and can be cancelled.
class Turns {
 public:
  /// Holds the lock for as long as it lives.
  class Turn {
   public:
    Turn(Turns& turns, Call call) : turns_(turns) {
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
    Turns& turns_;
  };

  [[nodiscard]] Turn take(Call call) { return {*this, call}; }

 private:
  Mutex mutex_;
  Condition freed_;
  const void* holder_ TENON_GUARDED_BY(mutex_) = nullptr;
};

}  // namespace tenon
