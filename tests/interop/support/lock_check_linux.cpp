// Preloaded, it reports a task that waits while it holds a mutex, which would deadlock the event loop once another task
// wants that mutex. Reports go to the file $LOCK_CHECK_REPORT.
#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <string_view>

namespace {

thread_local size_t held_count = 0;
thread_local std::array<const void*, 16> locked_from{};

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

int count_if_locked(int outcome, const void* caller) {
  if (outcome == 0) locked_from[held_count++ % locked_from.size()] = caller;
  return outcome;
}

bool is_in_libtenon(const void* code) {
  Dl_info found{};
  return ::dladdr(code, &found) != 0 && std::string_view(found.dli_fname).find("/libtenon.") != std::string_view::npos;
}

void report(const void* locker) {
  Dl_info found{};
  const char* file = secure_getenv("LOCK_CHECK_REPORT");
  if (!file || ::dladdr(locker, &found) == 0) return;
  std::ofstream(file, std::ios::app) << "a task waits with a mutex held. To see who locked it: addr2line -Cfe "
                                     << found.dli_fname << ' ' << std::hex
                                     << static_cast<const char*>(locker) - static_cast<const char*>(found.dli_fbase)
                                     << '\n';
}

}  // namespace

extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static auto* const lock = original<int(pthread_mutex_t*)>("pthread_mutex_lock");
  return count_if_locked(lock(mutex), __builtin_return_address(0));
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  static auto* const try_lock = original<int(pthread_mutex_t*)>("pthread_mutex_trylock");
  return count_if_locked(try_lock(mutex), __builtin_return_address(0));
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  static auto* const unlock = original<int(pthread_mutex_t*)>("pthread_mutex_unlock");
  if (held_count > 0) --held_count;
  return unlock(mutex);
}

// libtenon calls this at each switch between tasks, and at no other time.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the C++ ABI names it
void* __cxa_get_globals() noexcept {
  static auto* const get_globals = original<void*()>("__cxa_get_globals");
  if (held_count > 0 && is_in_libtenon(__builtin_return_address(0)))
    report(locked_from[(held_count - 1) % locked_from.size()]);
  return get_globals();
}
}
