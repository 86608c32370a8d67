// Bounds the memory of large replies whose clients are slow to read them.
#pragma once

#include <list>
#include <string>

#include "gateway/limits/shared_limit.hpp"
#include "gateway/threads.hpp"

namespace tenon::gateway {

/// The large replies that are being sent. A reply is never refused, since its call has run. Instead, a token that is
/// over its share loses those that have waited longest. Thread-safe.
class UnsentReplies {
 public:
  /// How long a client has to read a reply, however many others there are.
  static constexpr Millis grace = std::chrono::seconds(2);

  /// One reply. Its sender takes it in pieces, so that the rest can be freed while the sender waits.
  class Entry {
   public:
    Entry(UnsentReplies& owner, std::string_view holder, std::string text, Clock::time_point now = Clock::now());
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    /// Returns the next bytes. There are none at the end, or once it was dropped.
    std::string take(size_t at_most);
    bool was_dropped() const;

   private:
    friend class UnsentReplies;

    UnsentReplies& owner_;
    const Clock::time_point began_;
    // The owner's mutex guards these.
    SharedLimit::Hold room_;  ///< Empty once it was dropped.
    std::string text_;
    size_t taken_ = 0;
    std::list<Entry*>::iterator position_;
  };

  explicit UnsentReplies(SharedLimit& limit) : limit_(limit) {}

  void drop_excess(Clock::time_point now);

 private:
  SharedLimit& limit_;
  mutable Mutex mutex_;
  std::list<Entry*> entries_ TENON_GUARDED_BY(mutex_);  ///< Oldest first, without the dropped ones.
};

/// What a client gets in place of a reply that was dropped.
Error reply_was_dropped();

}  // namespace tenon::gateway
