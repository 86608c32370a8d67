#include <sys/resource.h>

#include <algorithm>

#include "gateway/door/descriptors.hpp"

namespace tenon::gateway {

// Not simply to the hard limit: servers inherit it, and some walk over every possible descriptor.
size_t allow_descriptors(size_t wanted) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return wanted;
  const rlimit raised{std::clamp<rlim_t>(wanted, limit.rlim_cur, limit.rlim_max), limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace tenon::gateway
