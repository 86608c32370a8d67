#include "unsaved_grant.hpp"

#include <chrono>

namespace tenon::oauth {

void UnsavedGrant::hold(const Grant& stored, Grant successor) {
  const MutexLock lock(mutex_);
  held_ = {stored, std::move(successor)};
  if (!saver_.joinable()) saver_ = Task([this] { retry_saving(); });
  changed_.notify_all();
}

void UnsavedGrant::apply_to(std::optional<Grant>& stored) const {
  const MutexLock lock(mutex_);
  if (held_ && stored && stored->is_same_as(held_->stored)) stored = held_->successor;
}

bool UnsavedGrant::is_held() const {
  const MutexLock lock(mutex_);
  return held_.has_value();
}

void UnsavedGrant::release() {
  const MutexLock lock(mutex_);
  held_.reset();
}

void UnsavedGrant::retry_saving() {
  // Short, because another process would send the spent token as soon as the disk works again.
  constexpr std::chrono::milliseconds pause(250);
  do {
    if (!try_wait_until(lifetime_, mutex_, changed_, [&]() TENON_REQUIRES(mutex_) { return held_.has_value(); }))
      return;
    wait_for_end(CallScope(lifetime_.call(), pause));
    try_to_save_();
  } while (!lifetime_.call().cancelled());
}

}  // namespace tenon::oauth
