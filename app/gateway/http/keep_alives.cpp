#include "gateway/http/keep_alives.hpp"

#include <algorithm>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon::gateway {

struct KeepAlives::Slot {
  Slot(Channel& to, Millis every) : pause(every), channel(&to) {}

  void send() {
    // The last one may still wait for a client that does not read.
    if (!in_use.try_lock()) return;
    const MutexLock lock(in_use, std::adopt_lock);
    if (channel) channel->keep_alive();
  }

  const Millis pause;
  Clock::time_point due TENON_GUARDED_BY(&KeepAlives::mutex_) = Clock::now() + pause;
  Mutex in_use;
  Channel* channel TENON_GUARDED_BY(in_use);  ///< Null once its entry is gone.
};

KeepAlives::Entry::Entry(KeepAlives& owner, Channel& channel, const GatewaySettings& settings) : owner_(owner) {
  constexpr int sends_per_idle_timeout = 5;
  Slots own{std::make_shared<Slot>(
      channel, std::min(keep_alive_pause, settings.idle_connection_timeout / sends_per_idle_timeout))};
  place_ = own.begin();
  const MutexLock lock(owner_.mutex_);
  owner_.slots_.splice(owner_.slots_.end(), own);
}

KeepAlives::Entry::~Entry() {
  Slot& slot = **place_;
  {
    const MutexLock lock(slot.in_use);
    slot.channel = nullptr;
  }
  const MutexLock lock(owner_.mutex_);
  owner_.slots_.erase(place_);
}

void KeepAlives::send_due() {
  std::vector<std::shared_ptr<Slot>> due;
  {
    const Clock::time_point now = Clock::now();
    const MutexLock lock(mutex_);
    for (const auto& slot : slots_) {
      if (slot->due > now) continue;
      slot->due = now + slot->pause;
      due.push_back(slot);
    }
  }
  for (const auto& slot : due) senders_.run([slot] { slot->send(); });
}

}  // namespace tenon::gateway
