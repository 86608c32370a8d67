// What the call path does when memory runs out: it fails one request, or drops one notification.
#pragma once

#include <new>
#include <tenon/error.hpp>

namespace tenon::mcp {

/// It has a shorter message, which needs no allocation, if there is no memory even for that.
inline Error out_of_memory() noexcept {
  try {
    return {Status::too_large, "there is not enough memory for this request or its result",
            "Try again in a moment, or raise the limit on memory."};
  } catch (const std::bad_alloc&) {
    return {Status::too_large, "out of memory"};
  }
}

/// Runs `work`, which nobody waits for, and gives it up if memory runs out.
template <class Work>
void unless_out_of_memory(const Work& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    // Reporting it would need memory too.
  }
}

}  // namespace tenon::mcp
