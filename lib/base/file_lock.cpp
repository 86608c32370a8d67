// files::Lock. The system can't end its own wait for a lock at a deadline, so a waiter tries again and again.
#include <fmt/core.h>

#include <atomic>
#include <map>
#include <tenon/task.hpp>

#include "base/files.hpp"
#include "base/time.hpp"

namespace tenon::files {
namespace {

std::atomic<bool (*)()> interruption_test = nullptr;

/// The queue of this process's waiters for a lock. Only the first of them opens the file and tries it.
std::shared_ptr<Semaphore> waiters_for(const Path& path) {
  static Mutex mutex;
  // Never destroyed, since a task may take a lock while the process exits.
  static auto& queues TENON_GUARDED_BY(mutex) = *new std::map<Path, std::weak_ptr<Semaphore>>;
  const MutexLock lock(mutex);
  std::erase_if(queues, [](const auto& queue) { return queue.second.expired(); });
  std::shared_ptr<Semaphore> queue = queues[path].lock();
  if (!queue) queues[path] = queue = std::make_shared<Semaphore>(1);
  return queue;
}

/// `is_interrupted` may be null.
os::Handle acquire_lock(const Path& path, Call call, bool (*is_interrupted)()) try {
  // A holder that is running lets go soon, and what waits may be the last write of a process that is shutting down.
  const Clock::time_point interruptible_from = Clock::now() + Millis(500);
  const std::shared_ptr<Semaphore> waiters = waiters_for(path);
  const Semaphore::Permit first_in_line(*waiters, call);
  os::Handle file = os::open_lock(path);
  for (Millis pause(1); !os::try_lock(file, path); pause = next_lock_pause(pause)) {
    if (is_interrupted && is_interrupted() && Clock::now() >= interruptible_from)
      throw Error(Status::cancelled, "interrupted");
    call.sleep(pause);
  }
  return file;
} catch (const Error& error) {
  if (error.status != Status::timeout && error.status != Status::cancelled) throw;
  throw Error(error.status, fmt::format("{}: {}", error.message, lock_is_held(path)), held_lock_hint);
}

}  // namespace

std::string lock_is_held(const Path& lock) { return "another process holds the lock " + os::to_utf8(lock); }

void interrupt_lock_waits_when(bool (*is_interrupted)()) { interruption_test = is_interrupted; }

Lock::Lock(const Path& path) : descriptor_(acquire_lock(path, CallScope(usual_timeout), interruption_test).release()) {}

Lock::Lock(const Path& path, Call call) : descriptor_(acquire_lock(path, call, nullptr).release()) {}

Lock::~Lock() { os::unlock(os::Handle(descriptor_)); }

}  // namespace tenon::files
