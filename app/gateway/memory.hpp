#pragma once

namespace tenon::gateway {

/// Hands freed memory back to the system. Left alone, the allocator keeps what the busiest moment took.
void release_free_memory();

}  // namespace tenon::gateway
