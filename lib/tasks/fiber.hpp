#pragma once

#include "os/stack.hpp"

namespace tenon::tasks {

/// A Fiber runs functions on a stack of its own, one after another, and can stop in the middle of one. It stays on one
/// thread from its first run().
class Fiber {
 public:
  using Function = void (*)(void* arg);

  /// Throws std::bad_alloc.
  Fiber();
  /// Only between functions.
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Only between functions. `function` must not throw.
  void assign(Function function, void* arg) {
    function_ = function;
    arg_ = arg;
    has_returned_ = false;
  }

  /// Runs the function until it pauses or returns. True if it has returned.
  bool run();

  /// For the function: makes run() return. It goes on from here at the next run().
  void pause();

  /// For a paused fiber: frees the part of its stack that only earlier, deeper calls needed.
  void trim() const { stack_.release_below(context_); }

 private:
  /// What the Itanium C++ ABI keeps for each thread about exceptions. A function may pause in a handler or a
  /// destructor, so each fiber needs its own.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  /// What the address and thread sanitizers have to be told at a switch.
  struct Sanitizer {
    void* fiber = nullptr;
    void* thread = nullptr;
    const void* thread_bottom = nullptr;
    size_t thread_size = 0;
  };

  void swap_exceptions();
  [[noreturn]] void run_functions(void* thread_context);

  const os::Stack stack_;
  void* context_ = nullptr;  ///< The saved registers of the side that is not running. They lie on its stack.
  Function function_ = nullptr;
  void* arg_ = nullptr;
  bool has_returned_ = false;
  Exceptions exceptions_;
  [[maybe_unused]] Sanitizer sanitizer_;
};

}  // namespace tenon::tasks
