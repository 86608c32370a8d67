#pragma once

#include <tenon/call.hpp>

namespace tenon::sdk {

/// A Lifetime is a cancellation scope that lasts until a connection is closed. Run each send in it and call end() from
/// Transport::close, which must wake every send.
class Lifetime {
 public:
  void end() { scope_.cancel(); }
  bool ended() const { return call().cancelled(); }

  /// For work in the background.
  Call call() const { return scope_; }

  /// Runs `work(Call)` with a call that ends with `caller` or with this lifetime, whichever is first.
  template <class Work>
  void run(Call caller, Work&& work) const {
    if (ended()) throw closed().before_it_ran();
    CallScope both(caller);
    const OnCancel link(call(), [&both] { both.cancel(); });
    try {
      work(both.call());
    } catch (const Error& error) {
      if (error.status != Status::cancelled || caller.cancelled() || !ended()) throw;
      throw error.not_run ? closed().before_it_ran() : closed();
    }
  }

 private:
  static Error closed() { return {Status::unavailable, "the connection was closed"}; }

  CallScope scope_;
};

}  // namespace tenon::sdk
