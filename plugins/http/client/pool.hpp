#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <string>
#include <system_error>
#include <tenon/mutex.hpp>
#include <thread>
#include <vector>

#include "client/connection.hpp"
#include "client/tls.hpp"

namespace tenon::http::client {

/// A PoolKey identifies connections that are interchangeable.
struct PoolKey {
  std::string path;                ///< The origin, and the proxy with its credentials.
  std::shared_ptr<TlsClient> tls;  ///< Null for plain HTTP.
  bool forwarded = false;          ///< The other end is a proxy that reads each request.

  bool operator==(const PoolKey&) const = default;
};

/// A Pool keeps idle connections for reuse. For as long as there are any, a thread closes those that have expired.
class Pool {
 public:
  Pool() = default;
  ~Pool() {
    UniqueLock lock(mutex_);
    is_closed_ = true;
    lock.unlock();
    closed_.notify_one();
    if (sweeper_.joinable()) sweeper_.join();
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// The one used last that is still open, or null.
  std::unique_ptr<Connection> take(const PoolKey& key) {
    for (;;) {
      std::unique_ptr<Connection> connection = take_newest(key);
      if (!connection || connection->is_reusable()) return connection;
    }
  }

  void put(std::shared_ptr<const PoolKey> key, std::unique_ptr<Connection> connection, Millis keep_for) {
    const MutexLock lock(mutex_);
    if (idle_.size() == max_idle) idle_.erase(idle_.begin());
    idle_.push_back({std::move(key), std::move(connection), Clock::now() + keep_for});
    if (!is_sweeping_) start_sweeping();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t max_idle = 128;

  struct Idle {
    std::shared_ptr<const PoolKey> key;
    std::unique_ptr<Connection> connection;
    Clock::time_point expiry;
  };

  std::unique_ptr<Connection> take_newest(const PoolKey& key) {
    const MutexLock lock(mutex_);
    const Clock::time_point now = Clock::now();
    const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& idle) {
      return idle.expiry > now && (idle.key.get() == &key || *idle.key == key);
    });
    if (found == idle_.rend()) return nullptr;
    std::unique_ptr<Connection> connection = std::move(found->connection);
    idle_.erase(std::next(found).base());
    return connection;
  }

  void drop_expired() TENON_REQUIRES(mutex_) {
    std::erase_if(idle_, [now = Clock::now()](const Idle& idle) { return idle.expiry <= now; });
  }

  void start_sweeping() TENON_REQUIRES(mutex_) try {
    if (sweeper_.joinable()) sweeper_.join();
    sweeper_ = std::thread([this] { sweep(); });
    is_sweeping_ = true;
  } catch (const std::system_error&) {
    // There is no thread to be had. The next connection tries again.
  }

  void sweep() {
    UniqueLock lock(mutex_);
    // It waits before it looks, since a pool in use is often empty for a moment.
    while (!closed_.wait_for(lock, std::chrono::seconds(1), [&]() TENON_REQUIRES(mutex_) { return is_closed_; })) {
      drop_expired();
      if (idle_.empty()) break;
    }
    is_sweeping_ = false;
  }

  Mutex mutex_;
  std::vector<Idle> idle_ TENON_GUARDED_BY(mutex_);  // oldest first
  std::condition_variable closed_;
  bool is_closed_ TENON_GUARDED_BY(mutex_) = false;
  bool is_sweeping_ TENON_GUARDED_BY(mutex_) = false;
  std::thread sweeper_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::http::client
