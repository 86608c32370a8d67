#include "gateway/limits/shared_limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "gateway/errors.hpp"

namespace tenon::gateway {

SharedLimit::Hold::~Hold() {
  if (share_) share_->owner->release(*share_, amount_);
}

bool SharedLimit::Hold::is_excess() const { return share_ && share_->owner->is_excess(*share_, amount_); }

void SharedLimit::set_limit(size_t limit) {
  constexpr size_t highest_without_overflow = SIZE_MAX / 8;
  const MutexLock lock(mutex_);
  limit_ = std::min(limit, highest_without_overflow);
  serve_waiters();
}

void SharedLimit::set_shared(bool is_shared) {
  const MutexLock lock(mutex_);
  is_shared_ = is_shared;
  serve_waiters();
}

SharedLimit::Hold SharedLimit::try_take(std::string_view holder, size_t amount) {
  const MutexLock lock(mutex_);
  Share& share = share_of(holder);
  if (!share.waiters.empty() || !allows(share, amount)) {
    forget_if_unused(share);
    return {};
  }
  add(share, amount);
  return {share, amount};
}

SharedLimit::Hold SharedLimit::take(std::string_view holder, size_t amount) {
  Hold hold = try_take(holder, amount);
  if (!hold) throw refusal(amount);
  return hold;
}

SharedLimit::Hold SharedLimit::take_in_turn(std::string_view holder, size_t amount, Call call) {
  if (Hold hold = try_take(holder, amount)) return hold;
  Waiter waiter{amount};
  UniqueLock lock(mutex_);
  Share& share = share_of(holder);
  const auto position = share.waiters.insert(share.waiters.end(), &waiter);
  ++waiters_;
  serve_waiters();
  lock.unlock();

  try {
    try_wait_until(call, mutex_, waiter.served, [&] { return waiter.is_served; });
  } catch (const std::bad_alloc&) {
    // It leaves the queue below, as if its time were up.
  }

  lock.lock();
  if (waiter.is_served) return {share, amount};
  share.waiters.erase(position);
  --waiters_;
  serve_waiters();
  forget_if_unused(share);
  lock.unlock();
  throw refusal(amount);
}

SharedLimit::Hold SharedLimit::charge(std::string_view holder, size_t amount) {
  const MutexLock lock(mutex_);
  Share& share = share_of(holder);
  add(share, amount);
  return {share, amount};
}

bool SharedLimit::is_full() const {
  const MutexLock lock(mutex_);
  return free() == 0;
}

Error SharedLimit::refusal(size_t amount) const {
  const MutexLock lock(mutex_);
  const bool is_over_share = is_shared_ && amount <= free();
  return rpc_error(mcp::code::internal_error,
                   fmt::format("{} has too many {}; try again in a moment",
                               is_over_share ? "this token has used up its share: it" : "the gateway", what_),
                   is_over_share ? status_over_share : http_status::unavailable);
}

SharedLimit::Share& SharedLimit::share_of(std::string_view holder) {
  if (const auto found = shares_.find(holder); found != shares_.end()) return found->second;
  auto& [name, share] = *shares_.emplace(holder, Share()).first;
  share.owner = this;
  share.holder = name;
  return share;
}

// A few stay, so that one request after another allocates nothing.
void SharedLimit::forget_if_unused(const Share& share) {
  constexpr size_t most_kept = 16;
  if (shares_.size() > most_kept && share.held == 0 && share.waiters.empty()) shares_.erase(shares_.find(share.holder));
}

size_t SharedLimit::capacity() const { return is_shared_ && unit_ == Unit::bytes ? 2 * limit_ : limit_; }

size_t SharedLimit::free() const { return capacity() - std::min(used_, capacity()); }

bool SharedLimit::allows(const Share& share, size_t amount) const {
  if (amount > free()) return false;
  const size_t held_per_free = unit_ == Unit::places ? 4 : 1;
  return !is_shared_ || share.held == 0 || share.held + amount <= held_per_free * (free() - amount);
}

void SharedLimit::add(Share& share, size_t amount) {
  if (share.held == 0) ++holders_;
  share.held += amount;
  used_ += amount;
}

// The holder who has least goes first.
void SharedLimit::serve_waiters() {
  while (waiters_ > 0) {
    Share* next = nullptr;
    for (auto& [holder, share] : shares_) {
      const bool may_go = !share.waiters.empty() && allows(share, share.waiters.front()->amount);
      if (may_go && (!next || share.held < next->held)) next = &share;
    }
    if (!next) return;
    Waiter& waiter = *next->waiters.front();
    next->waiters.pop_front();
    --waiters_;
    add(*next, waiter.amount);
    waiter.is_served = true;
    waiter.served.notify_one();
  }
}

void SharedLimit::release(Share& share, size_t amount) {
  const MutexLock lock(mutex_);
  share.held -= amount;
  used_ -= amount;
  if (share.held == 0) --holders_;
  serve_waiters();
  forget_if_unused(share);
}

bool SharedLimit::is_excess(const Share& share, size_t amount) const {
  const MutexLock lock(mutex_);
  return share.held > amount && (share.held > limit_ || (used_ > capacity() && share.held > capacity() / holders_));
}

}  // namespace tenon::gateway
