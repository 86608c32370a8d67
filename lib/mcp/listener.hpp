#pragma once

#include <condition_variable>
#include <set>
#include <string>
#include <tenon/mutex.hpp>
#include <thread>

#include "mcp/connection.hpp"

namespace tenon::mcp {

/// Keeps a `subscriptions/listen` request open. A stateless server reports changes on nothing else.
class Listener {
 public:
  /// `connection` and `owner` must outlive this.
  Listener(Connection& connection, Peer& owner, json::View server_capabilities);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  /// Each returns once the server has acknowledged the new set.
  void follow_lists(Call call);
  void follow_resource(const std::string& uri, bool follow, Call call);

  /// Give it each `notifications/subscriptions/acknowledged`.
  void acknowledged(json::View params);

 private:
  void renew(Call call);
  uint64_t start_over() TENON_REQUIRES(mutex_);  ///< Gives the number of the new set.
  void run();
  std::string params() const TENON_REQUIRES(mutex_);
  void report_all_changed();

  Connection& connection_;
  Peer& owner_;
  std::vector<std::string> changing_lists_;
  CallScope lifetime_;

  Mutex mutex_;
  std::condition_variable changed_;
  bool follows_lists_ TENON_GUARDED_BY(mutex_) = false;
  std::set<std::string> resources_ TENON_GUARDED_BY(mutex_);
  CallScope* open_request_ TENON_GUARDED_BY(mutex_) = nullptr;
  std::atomic<int64_t> open_id_ = 0;
  uint64_t wanted_ TENON_GUARDED_BY(mutex_) = 0;  ///< These three count changes to the set.
  uint64_t requested_ TENON_GUARDED_BY(mutex_) = 0;
  uint64_t settled_ TENON_GUARDED_BY(mutex_) = 0;
  std::optional<Error> refusal_ TENON_GUARDED_BY(mutex_);
  bool may_have_missed_changes_ TENON_GUARDED_BY(mutex_) = false;
  std::thread thread_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::mcp
