#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "client/connection.hpp"
#include "client/tls.hpp"

namespace tenon::http::client {

/// Connections are interchangeable when all of this is equal.
struct PoolKey {
  std::string path;                ///< The origin, and the proxy with its credentials.
  std::shared_ptr<TlsClient> tls;  ///< Null for plain HTTP.
  bool forwarded = false;          ///< The other end is a proxy that reads each request.

  bool operator==(const PoolKey&) const = default;
};

/// Idle connections. It has no thread: old ones are closed when the pool is next used.
class Pool {
 public:
  /// The one used last that is still open, or null.
  std::unique_ptr<Connection> take(const PoolKey& key) {
    for (;;) {
      std::unique_ptr<Connection> connection = take_newest(key);
      if (!connection || connection->is_quiet()) return connection;
    }
  }

  void put(PoolKey key, std::unique_ptr<Connection> connection, Millis keep_for) {
    const std::lock_guard lock(mutex_);
    if (idle_.size() == max_idle) idle_.erase(idle_.begin());
    idle_.push_back({std::move(key), std::move(connection), Clock::now() + keep_for});
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t max_idle = 128;

  struct Idle {
    PoolKey key;
    std::unique_ptr<Connection> connection;
    Clock::time_point expiry;
  };

  std::unique_ptr<Connection> take_newest(const PoolKey& key) {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [now = Clock::now()](const Idle& idle) { return idle.expiry <= now; });
    const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& idle) { return idle.key == key; });
    if (found == idle_.rend()) return nullptr;
    std::unique_ptr<Connection> connection = std::move(found->connection);
    idle_.erase(std::next(found).base());
    return connection;
  }

  std::mutex mutex_;
  std::vector<Idle> idle_;  // oldest first
};

}  // namespace tenon::http::client
