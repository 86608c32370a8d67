// Mutexes and locks for clang's thread safety analysis, which cannot follow the standard library's.
//
//     void drop_oldest() TENON_REQUIRES(mutex_);
//
//     Mutex mutex_;
//     std::deque<Job> jobs_ TENON_GUARDED_BY(mutex_);
//
// A lambda that runs with the mutex held, such as the predicate of a wait, says so too:
//
//     changed_.wait(lock, [&]() TENON_REQUIRES(mutex_) { return !jobs_.empty(); });
//
// Where the mutex is a member of another object, name it by its class: TENON_GUARDED_BY(&Owner::mutex_).
#pragma once

#include <chrono>
#include <mutex>
#include <shared_mutex>

#ifdef __clang__
#define TENON_THREAD_ANNOTATION(annotation) __attribute__((annotation))
#else
#define TENON_THREAD_ANNOTATION(annotation)
#endif

/// The variable may be used only with the mutex held.
#define TENON_GUARDED_BY(mutex) TENON_THREAD_ANNOTATION(guarded_by(mutex))
/// The function may be called only with the mutex held.
#define TENON_REQUIRES(mutex) TENON_THREAD_ANNOTATION(requires_capability(mutex))
/// The function takes the mutex, so its caller must not hold it.
#define TENON_EXCLUDES(mutex) TENON_THREAD_ANNOTATION(locks_excluded(mutex))
/// The function's body is not checked. Say why.
#define TENON_NO_THREAD_SAFETY_ANALYSIS TENON_THREAD_ANNOTATION(no_thread_safety_analysis)

#define TENON_CAPABILITY TENON_THREAD_ANNOTATION(capability("mutex"))
#define TENON_SCOPED_CAPABILITY TENON_THREAD_ANNOTATION(scoped_lockable)
#define TENON_REQUIRES_SHARED(mutex) TENON_THREAD_ANNOTATION(requires_shared_capability(mutex))
#define TENON_ACQUIRE(...) TENON_THREAD_ANNOTATION(acquire_capability(__VA_ARGS__))
#define TENON_RELEASE() TENON_THREAD_ANNOTATION(release_capability())
#define TENON_TRY_ACQUIRE() TENON_THREAD_ANNOTATION(try_acquire_capability(true))
#define TENON_TRY_ACQUIRE_SHARED() TENON_THREAD_ANNOTATION(try_acquire_shared_capability(true))

namespace tenon {

/// A standard mutex that annotations can name. After an attempt that succeeds, have a lock adopt it.
template <class Standard>
class TENON_CAPABILITY AnnotatedMutex : public Standard {
 public:
  bool try_lock() TENON_TRY_ACQUIRE() { return Standard::try_lock(); }
  bool try_lock_for(std::chrono::milliseconds timeout) TENON_TRY_ACQUIRE() { return Standard::try_lock_for(timeout); }
  bool try_lock_shared() TENON_TRY_ACQUIRE_SHARED() { return Standard::try_lock_shared(); }
};

using Mutex = AnnotatedMutex<std::mutex>;
using TimedMutex = AnnotatedMutex<std::timed_mutex>;
using SharedMutex = AnnotatedMutex<std::shared_mutex>;
static_assert(sizeof(Mutex) == sizeof(std::mutex), "released classes such as CallScope keep their layout");

/// Holds a mutex for as long as it lives, as std::lock_guard does.
template <class Standard>
class TENON_SCOPED_CAPABILITY MutexLock {
 public:
  explicit MutexLock(AnnotatedMutex<Standard>& mutex) TENON_ACQUIRE(mutex) : lock_(mutex) {}
  MutexLock(AnnotatedMutex<Standard>& mutex, std::adopt_lock_t adopt) TENON_REQUIRES(mutex) : lock_(mutex, adopt) {}
  ~MutexLock() TENON_RELEASE() = default;

 private:
  std::lock_guard<Standard> lock_;
};

/// A lock that can be released and taken again, and that a condition variable can wait with.
class TENON_SCOPED_CAPABILITY UniqueLock : public std::unique_lock<std::mutex> {
 public:
  explicit UniqueLock(Mutex& guard) TENON_ACQUIRE(guard) : unique_lock(guard) {}
  ~UniqueLock() TENON_RELEASE() = default;

  void lock() TENON_ACQUIRE() { unique_lock::lock(); }
  void unlock() TENON_RELEASE() { unique_lock::unlock(); }
};

/// Adopts a mutex that try_lock_shared() has taken, for reading what it guards.
class TENON_SCOPED_CAPABILITY SharedLock {
 public:
  SharedLock(SharedMutex& mutex, std::adopt_lock_t adopt) TENON_REQUIRES_SHARED(mutex) : lock_(mutex, adopt) {}
  ~SharedLock() TENON_RELEASE() = default;

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

}  // namespace tenon
