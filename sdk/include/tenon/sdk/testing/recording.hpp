#pragma once

#include <condition_variable>
#include <optional>
#include <tenon/call.hpp>
#include <tenon/mutex.hpp>
#include <tenon/optional.hpp>
#include <vector>

namespace tenon::sdk::testing {

/// The default time-out of the test kit, which applies wherever no Call is given.
inline constexpr Millis patience = std::chrono::seconds(20);

/// A Recording is a thread-safe list of what arrives from a plugin's threads, on which a test can wait.
template <class Item>
class Recording {
 public:
  void add(Item item) {
    const MutexLock lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  /// Waits for the first item that next() has not returned yet. Throws Status::timeout if none comes.
  Item next(Call call = CallScope(patience)) {
    std::optional<Item> item;
    wait_until(call, mutex_, changed_, [&]() TENON_REQUIRES(mutex_) {
      if (taken_ < items_.size()) item = items_[taken_++];
      return item.has_value();
    });
    return std::move(engaged(item));
  }

  /// All that has come so far.
  std::vector<Item> all() const {
    const MutexLock lock(mutex_);
    return items_;
  }

 private:
  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::vector<Item> items_ TENON_GUARDED_BY(mutex_);
  size_t taken_ TENON_GUARDED_BY(mutex_) = 0;
};

}  // namespace tenon::sdk::testing
