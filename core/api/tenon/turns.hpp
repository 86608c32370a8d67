#pragma once

#include <condition_variable>
#include <tenon/call.hpp>
#include <thread>

namespace tenon {

/// A lock that lets one thread at a time do something slow. Unlike with a mutex, a thread that waits keeps its own
/// deadline and can be cancelled. Code that may run on a task uses TaskTurns instead.
class Turns {
 public:
  /// Holds the lock for as long as it lives.
  class Turn {
   public:
    Turn(Turns& turns, Call call) : turns_(turns) {
      const std::thread::id self = std::this_thread::get_id();
      wait_until(call, turns_.mutex_, turns_.freed_, [&]() TENON_REQUIRES(turns_.mutex_) {
        if (turns_.holder_ == self) throw Error(Status::invalid, "this step depends on itself");
        if (turns_.holder_ == std::thread::id()) turns_.holder_ = self;
        return turns_.holder_ == self;
      });
    }
    ~Turn() {
      const MutexLock lock(turns_.mutex_);
      turns_.holder_ = {};
      turns_.freed_.notify_all();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Turns& turns_;
  };

  [[nodiscard]] Turn take(Call call) { return {*this, call}; }

 private:
  Mutex mutex_;
  std::condition_variable freed_;
  std::thread::id holder_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon
