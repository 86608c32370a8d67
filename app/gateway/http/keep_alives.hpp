#pragma once

#include <list>
#include <memory>
#include <tenon/mutex.hpp>
#include <tenon/settings.hpp>

#include "gateway/sessions/channel.hpp"
#include "gateway/threads.hpp"

namespace tenon::gateway {

/// Has unfinished HTTP responses send something at intervals, since a proxy ends one that stays silent.
class KeepAlives {
  struct Slot;
  using Slots = std::list<std::shared_ptr<Slot>>;

 public:
  /// While it lives, the channel's keep_alive() is called from other threads.
  class Entry {
   public:
    Entry(KeepAlives& owner, Channel& channel, const GatewaySettings& settings);
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

   private:
    KeepAlives& owner_;
    Slots::iterator place_;
  };

  /// Never waits for a client. Throws if no thread can be had.
  void send_due();

 private:
  static constexpr size_t max_senders = 32;
  static constexpr size_t max_waiting = 65536;

  Mutex mutex_;
  Slots slots_ TENON_GUARDED_BY(mutex_);
  Workers senders_{max_senders, max_waiting};
};

}  // namespace tenon::gateway
