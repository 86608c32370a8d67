#pragma once

#include <cstddef>

namespace tenon::gateway {

/// Hands freed memory back to the system. Left alone, the allocator keeps what the busiest moment took.
void release_free_memory();

/// Allocated and not freed. Unlike the resident size, it tells a leak from fragmentation. Zero if it is not known.
size_t heap_bytes_in_use();

}  // namespace tenon::gateway
