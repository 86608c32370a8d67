#pragma once

#include <map>
#include <tenon/json/canonical.hpp>
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>

namespace tenon::gateway {

/// The running requests of one session or stream, by the ids that `notifications/cancelled` names.
class InFlight {
  using Table = std::multimap<std::string, Cancellation>;

 public:
  class Entry {
   public:
    Entry(InFlight& owner, json::View id, const Cancellation& cancellation) : owner_(owner) {
      const MutexLock lock(owner_.mutex_);
      place_ = owner_.requests_.emplace(json::canonical(id), cancellation);
    }
    ~Entry() {
      const MutexLock lock(owner_.mutex_);
      owner_.requests_.erase(place_);
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

   private:
    InFlight& owner_;
    Table::iterator place_;
  };

  void cancel(json::View id) {
    const MutexLock lock(mutex_);
    const auto [first, last] = requests_.equal_range(json::canonical(id));
    std::for_each(first, last, [](const auto& request) { request.second.cancel(); });
  }

 private:
  Mutex mutex_;
  Table requests_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway
