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
    if (ended()) throw_closed(/*not_run=*/true);
    CallScope both(caller);
    const OnCancel link(call(), [&both] { both.cancel(); });
    try {
      work(both.call());
    } catch (const Error& error) {
      if (error.status != Status::cancelled || caller.cancelled() || !ended()) throw;
      throw_closed(error.not_run);
    }
  }

 private:
  [[noreturn, gnu::noinline]] static void throw_closed(bool not_run) {
    Error error(Status::unavailable, "the connection was closed");
    error.not_run = not_run;
    throw std::move(error);
  }

  CallScope scope_;
};

}  // namespace tenon::sdk
