#include <malloc.h>

#include "gateway/memory.hpp"

namespace tenon::gateway {

void release_free_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

size_t heap_bytes_in_use() {
#ifdef __GLIBC__
  const struct mallinfo2 heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  return 0;
#endif
}

}  // namespace tenon::gateway
