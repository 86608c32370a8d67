// What a client is told without having asked just then.
#pragma once

#include <deque>
#include <set>
#include <tenon/mutex.hpp>
#include <tenon/options.hpp>

#include "gateway/sessions/channel.hpp"

namespace tenon::gateway {

/// A bounded queue: sending never blocks, and a message that is waiting already is not added again.
class NotificationQueue : public Channel {
 public:
  /// `subscription` is the id of a `subscriptions/listen`, as JSON. The handshake era has none.
  explicit NotificationQueue(std::string subscription = {}) : subscription_(std::move(subscription)) {}

  void follow(Change::What list);
  /// Returns whether the URI is new here. Throws if there are too many.
  bool follow(const std::string& uri);
  bool unfollow(const std::string& uri);
  std::set<std::string> uris() const;

  /// Queues the notification, if it is followed.
  void announce(Change::What what, const std::string& uri);

  bool send(std::string_view message) noexcept override;

  /// Passes messages on until `until` ends, `out` fails or another pump takes over.
  void pump(Channel& out, Call until);

 private:
  bool follows(Change::What what, const std::string& uri) const;

  const std::string subscription_;
  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::set<Change::What> lists_ TENON_GUARDED_BY(mutex_);
  std::set<std::string> uris_ TENON_GUARDED_BY(mutex_);
  std::deque<std::string> waiting_ TENON_GUARDED_BY(mutex_);
  size_t waiting_bytes_ TENON_GUARDED_BY(mutex_) = 0;
  uint64_t pumps_ TENON_GUARDED_BY(mutex_) = 0;
};

}  // namespace tenon::gateway
