#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <new>

#include "os/stack.hpp"

namespace tenon::os {
namespace {

size_t page_bytes() { return static_cast<size_t>(::sysconf(_SC_PAGESIZE)); }

/// Maps `bytes`, with a page below them that can't be touched.
char* map_with_guard(size_t bytes) {
  // Asking for more proves that a limit on memory leaves that much for the heap, where a failure is harder to survive.
  constexpr size_t headroom = size_t{16} << 20U;
  void* mapped = ::mmap(nullptr, headroom + page_bytes() + bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  ::munmap(mapped, headroom);
  char* guard = static_cast<char*>(mapped) + headroom;
  if (::mprotect(guard, page_bytes(), PROT_NONE) == 0) return guard + page_bytes();
  ::munmap(guard, page_bytes() + bytes);
  throw std::bad_alloc();
}

}  // namespace

Stack::Stack(size_t bytes) : bytes_(bytes), bottom_(map_with_guard(bytes)) {}

Stack::~Stack() { ::munmap(bottom_ - page_bytes(), page_bytes() + bytes_); }

size_t Stack::max_count() {
  constexpr size_t mappings_per_stack = 2;
  size_t max_mappings = 65530;  // Linux's default
  std::ifstream("/proc/sys/vm/max_map_count") >> max_mappings;
  return (max_mappings - max_mappings / 16) / mappings_per_stack;
}

void Stack::release_below(const void* in_use) const {
  const auto unused = static_cast<size_t>(static_cast<const char*>(in_use) - bottom_);
  ::madvise(bottom_, unused - unused % page_bytes(), MADV_DONTNEED);
}

}  // namespace tenon::os
