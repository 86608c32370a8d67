#pragma once

#include <condition_variable>
#include <functional>
#include <optional>
#include <tenon/mutex.hpp>
#include <thread>

#include "record.hpp"

namespace tenon::oauth {

/// A refreshed grant that the vault could not take. It has the only good refresh token, so it is used from memory,
/// and saving it is tried again until that works. Safe with many threads.
class UnsavedGrant {
 public:
  /// `try_to_save` runs on a thread of its own, and for the last time when this ends. It must not throw.
  explicit UnsavedGrant(std::function<void()> try_to_save) : try_to_save_(std::move(try_to_save)) {}

  /// `stored` is what the vault still has.
  void hold(const Grant& stored, Grant successor);
  /// Puts the successor in the place of a grant that was read from the vault, if it is that grant's.
  void lay_over(std::optional<Grant>& stored) const;
  bool is_held() const;
  void release();

 private:
  struct Succession {
    Grant stored;
    Grant successor;
  };

  void keep_trying(const std::stop_token& stop);

  const std::function<void()> try_to_save_;
  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Succession> held_ TENON_GUARDED_BY(mutex_);
  std::jthread saver_ TENON_GUARDED_BY(mutex_);  // last, so that it ends first
};

}  // namespace tenon::oauth
