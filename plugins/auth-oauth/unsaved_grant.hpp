#pragma once

#include <functional>
#include <optional>
#include <tenon/mutex.hpp>
#include <tenon/task.hpp>

#include "record.hpp"

namespace tenon::oauth {

/// An UnsavedGrant holds a refreshed grant that could not be written to the vault. That grant has the only good refresh
/// token, so it is used from memory, and saving it is retried until it works. It is thread-safe.
class UnsavedGrant {
 public:
  /// `try_to_save` runs on a task of its own, and for the last time when this ends. It must not throw.
  explicit UnsavedGrant(std::function<void()> try_to_save) : try_to_save_(std::move(try_to_save)) {}
  ~UnsavedGrant() { lifetime_.cancel(); }
  UnsavedGrant(const UnsavedGrant&) = delete;
  UnsavedGrant& operator=(const UnsavedGrant&) = delete;

  /// `stored` is what the vault still has.
  void hold(const Grant& stored, Grant successor);
  /// Replaces a grant that was read from the vault with its successor, if that is the one held here.
  void apply_to(std::optional<Grant>& stored) const;
  bool is_held() const;
  void release();

 private:
  struct Replacement {
    Grant stored;
    Grant successor;
  };

  void retry_saving();

  const std::function<void()> try_to_save_;
  CallScope lifetime_;
  mutable Mutex mutex_;
  Condition changed_;
  std::optional<Replacement> held_ TENON_GUARDED_BY(mutex_);
  Task saver_ TENON_GUARDED_BY(mutex_);  // last, so that it ends first
};

}  // namespace tenon::oauth
