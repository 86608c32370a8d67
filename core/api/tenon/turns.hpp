#pragma once

#include <condition_variable>
#include <mutex>
#include <tenon/call.hpp>
#include <thread>

namespace tenon {

/// Lets one thread at a time do something slow. Unlike with a mutex, those who wait keep their own
/// deadline and can be cancelled.
class Turns {
 public:
  class Turn {
   public:
    Turn(Turns& turns, Call call) : turns_(turns) {
      const std::thread::id self = std::this_thread::get_id();
      call.wait(turns_.mutex_, turns_.freed_, [&] {
        if (turns_.holder_ == self) throw Error(Status::invalid, "this step depends on itself");
        if (turns_.holder_ == std::thread::id()) turns_.holder_ = self;
        return turns_.holder_ == self;
      });
    }
    ~Turn() {
      const std::lock_guard lock(turns_.mutex_);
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
  std::mutex mutex_;
  std::condition_variable freed_;
  std::thread::id holder_;
};

}  // namespace tenon
