#include "gateway/http/keep_alives.hpp"

#include <algorithm>

namespace tenon::gateway {
namespace {

constexpr int keep_alives_per_idle_timeout = 5;

}  // namespace

KeepAlives::Entry::Entry(KeepAlives& owner, Channel& channel, Clock::time_point now)
    : owner_(owner), channel_(channel), due_(now + owner.pause_) {
  const MutexLock lock(owner_.mutex_);
  owner_.entries_.push_back(*this);
}

KeepAlives::Entry::~Entry() {
  UniqueLock lock(owner_.mutex_);
  owner_.entries_.erase(owner_.entries_.iterator_to(*this));
  if (!is_sending_) return;
  Condition::Waiter waiter(owner_.sent_);
  while (is_sending_) waiter.wait_for(lock, forever);
}

KeepAlives::KeepAlives(const GatewaySettings& settings)
    : pause_(std::clamp(settings.idle_connection_timeout / keep_alives_per_idle_timeout, Millis(1), keep_alive_pause)) {
}

void KeepAlives::send_due(Clock::time_point now) {
  const MutexLock lock(mutex_);
  now_ = now;
  start_sender();
}

void KeepAlives::start_sender() {
  if (is_sender_starting_ || !is_any_due()) return;
  try {
    senders_.run([this] { send_while_due(); });
    is_sender_starting_ = true;
  } catch (const std::exception&) {
    // The next send_due() tries again.
  }
}

void KeepAlives::send_while_due() {
  UniqueLock lock(mutex_);
  is_sender_starting_ = false;
  while (is_any_due()) {
    Entry& entry = entries_.front();
    entry.due_ = now_ + pause_;
    entries_.splice(entries_.end(), entries_, entries_.begin());
    if (std::exchange(entry.is_sending_, true)) continue;  // the last one still waits for its client
    start_sender();                                        // which goes on with the others if this one has to wait
    lock.unlock();
    entry.channel_.keep_alive();
    tasks::yield_if_due();
    lock.lock();
    entry.is_sending_ = false;
    sent_.notify_all();
  }
}

}  // namespace tenon::gateway
