// Keeps quiet HTTP responses open, since a proxy ends one that stays silent.
#pragma once

#include <boost/intrusive/list.hpp>
#include <tenon/mutex.hpp>
#include <tenon/settings.hpp>

#include "gateway/sessions/channel.hpp"
#include "gateway/threads.hpp"

namespace tenon::gateway {

/// The unfinished HTTP responses, each of which sends a keep-alive at intervals. Thread-safe.
class KeepAlives {
 public:
  /// The registration of one response. While it lives, the channel's keep_alive() is called from other tasks.
  class Entry : public boost::intrusive::list_base_hook<> {
   public:
    Entry(KeepAlives& owner, Channel& channel, Clock::time_point now = Clock::now());
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

   private:
    friend class KeepAlives;

    KeepAlives& owner_;
    Channel& channel_;
    // The owner's mutex guards these.
    Clock::time_point due_;
    bool is_sending_ = false;
  };

  explicit KeepAlives(const GatewaySettings& settings);

  /// Never waits for a client. What can't be sent for lack of a task stays due.
  void send_due(Clock::time_point now);

  /// Returns once all that was due has been sent, or `call` has ended.
  void wait_until_sent(Call call) { senders_.wait_until_idle(call); }

 private:
  bool is_any_due() const TENON_REQUIRES(mutex_) { return !entries_.empty() && entries_.front().due_ <= now_; }
  void start_sender() TENON_REQUIRES(mutex_);
  void send_while_due();

  const Millis pause_;
  Mutex mutex_;
  Condition sent_;
  boost::intrusive::list<Entry> entries_ TENON_GUARDED_BY(mutex_);  ///< The next that is due comes first.
  Clock::time_point now_ TENON_GUARDED_BY(mutex_);
  bool is_sender_starting_ TENON_GUARDED_BY(mutex_) = false;
  TaskGroup senders_;
};

}  // namespace tenon::gateway
