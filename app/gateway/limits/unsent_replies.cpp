#include "gateway/limits/unsent_replies.hpp"

#include <utility>

namespace tenon::gateway {

UnsentReplies::Entry::Entry(UnsentReplies& owner, std::string_view holder, std::string text, Clock::time_point now)
    : owner_(owner), began_(now), room_(owner.limit_.charge(holder, text.size())), text_(std::move(text)) {
  const MutexLock lock(owner_.mutex_);
  position_ = owner_.entries_.insert(owner_.entries_.end(), this);
}

UnsentReplies::Entry::~Entry() {
  const MutexLock lock(owner_.mutex_);
  if (room_) owner_.entries_.erase(position_);
}

std::string UnsentReplies::Entry::take(size_t at_most) {
  const MutexLock lock(owner_.mutex_);
  if (text_.empty() || (taken_ == 0 && text_.size() <= at_most)) return std::exchange(text_, {});
  std::string piece = text_.substr(taken_, at_most);
  taken_ += piece.size();
  return piece;
}

bool UnsentReplies::Entry::was_dropped() const {
  const MutexLock lock(owner_.mutex_);
  return !room_;
}

void UnsentReplies::drop_excess(Clock::time_point now) {
  const MutexLock lock(mutex_);
  for (auto position = entries_.begin(); position != entries_.end() && now - (*position)->began_ >= grace;) {
    Entry& entry = **position++;
    if (entry.taken_ == entry.text_.size() || !entry.room_.is_excess()) continue;
    std::string().swap(entry.text_);
    entry.room_ = {};
    entries_.erase(entry.position_);
  }
}

Error reply_was_dropped() {
  return {Status::unavailable, "the request ran, but its reply was dropped: too many large replies wait to be read",
          "Read replies as they come, or ask for fewer at once."};
}

}  // namespace tenon::gateway
