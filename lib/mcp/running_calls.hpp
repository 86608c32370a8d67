#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace tenon::mcp {

/// The calls that run on one connection, oldest first. It tells in constant time whether all are from one client.
template <class RunningCall>
class RunningCalls {
  struct Entry {
    std::string_view client;
    RunningCall* call;
  };

 public:
  using Position = typename std::list<Entry>::const_iterator;

  /// `client` must last until the call is removed.
  Position add(std::string_view client, RunningCall* call) {
    const auto added = entries_.insert(entries_.end(), {client, call});
    changes_of_client_ += changes_at(added);
    return added;
  }

  void remove(Position position) noexcept {
    changes_of_client_ -= changes_at(position) + changes_at(std::next(position));
    const auto following = entries_.erase(position);
    changes_of_client_ += changes_at(following);
  }

  /// The oldest call if all are from one client, or else null.
  RunningCall* oldest_of_sole_client() const {
    return entries_.empty() || changes_of_client_ > 0 ? nullptr : entries_.front().call;
  }

  /// It takes linear time.
  bool has_call_of(std::string_view client) const {
    return std::ranges::find(entries_, client, &Entry::client) != entries_.end();
  }

 private:
  /// 1 if the entry there is of another client than the one before it, or else 0.
  size_t changes_at(Position position) const {
    const bool has_both = position != entries_.begin() && position != entries_.end();
    return has_both && std::prev(position)->client != position->client ? 1 : 0;
  }

  std::list<Entry> entries_;
  size_t changes_of_client_ = 0;
};

/// The users who have lately given up a call on one connection. The server may still be working on it, and need never
/// say when it has stopped.
class AbandonedCalls {
 public:
  static constexpr auto lifetime = std::chrono::seconds(10);

  void add(std::string_view user, Clock::time_point now) {
    if (user != last_user_) last_of_others_ = last_;
    last_user_ = user;
    last_ = now;
  }

  bool has_other_than(std::string_view user, Clock::time_point now) const {
    const std::optional<Clock::time_point>& last = user == last_user_ ? last_of_others_ : last_;
    return last && now - *last < lifetime;
  }

 private:
  std::string last_user_;
  std::optional<Clock::time_point> last_;
  std::optional<Clock::time_point> last_of_others_;  ///< Of any user but `last_user_`.
};

}  // namespace tenon::mcp
