#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <tenon/call.hpp>
#include <vector>

namespace tenon::sdk::testing {

/// How long anything here waits, unless it is given a Call.
inline constexpr Millis patience = std::chrono::seconds(20);

/// Keeps what arrives from a plugin's threads.
template <class Item>
class Recording {
 public:
  void add(Item item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  /// Waits for the first item that next() has not returned yet. Throws Status::timeout if none comes.
  Item next(Call call = CallScope(patience)) {
    std::optional<Item> item;
    call.wait(mutex_, changed_, [&] {
      if (taken_ < items_.size()) item = items_[taken_++];
      return item.has_value();
    });
    return std::move(*item);
  }

  /// All that has come so far.
  std::vector<Item> all() const {
    const std::lock_guard lock(mutex_);
    return items_;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Item> items_;
  size_t taken_ = 0;
};

}  // namespace tenon::sdk::testing
