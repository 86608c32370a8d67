#pragma once

#include <map>
#include <optional>
#include <string>
#include <tenon/json.hpp>
#include <tenon/mutex.hpp>

#include "base/time.hpp"

namespace tenon::mcp {

/// Keeps results for the `ttlMs` that they carry. It belongs to one connection, and so to one set
/// of credentials: that is all that `cacheScope: private` asks.
class ResultCache {
 public:
  std::optional<std::string> find(const std::string& key) {
    const MutexLock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end() || Clock::now() >= found->second.expires) return std::nullopt;
    return found->second.result;
  }

  /// Take it before the request, so that a result that a change overtook is not kept.
  uint64_t epoch() {
    const MutexLock lock(mutex_);
    return epoch_;
  }

  void keep(const std::string& key, const std::string& result, uint64_t epoch) {
    constexpr size_t max_bytes = size_t{16} << 20U;
    const Millis lifetime = std::min(Millis(json::View(result)["ttlMs"].integer().value_or(0)), forever);
    const size_t size = key.size() + result.size();
    const MutexLock lock(mutex_);
    if (lifetime <= Millis::zero() || epoch != epoch_ || size > max_bytes) return;
    if (bytes_ + size > max_bytes) drop_all();
    bytes_ += size;
    entries_[key] = {result, Clock::now() + lifetime};
  }

  void forget() {
    const MutexLock lock(mutex_);
    drop_all();
    ++epoch_;
  }

 private:
  struct Entry {
    std::string result;
    Clock::time_point expires;
  };

  void drop_all() TENON_REQUIRES(mutex_) {
    entries_.clear();
    bytes_ = 0;
  }

  Mutex mutex_;
  std::map<std::string, Entry> entries_ TENON_GUARDED_BY(mutex_);
  size_t bytes_ TENON_GUARDED_BY(mutex_) = 0;
  uint64_t epoch_ TENON_GUARDED_BY(mutex_) = 0;
};

}  // namespace tenon::mcp
