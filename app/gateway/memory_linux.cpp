#include <malloc.h>

#include "gateway/memory.hpp"

namespace tenon::gateway {

void release_free_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace tenon::gateway
