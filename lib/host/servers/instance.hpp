#pragma once

#include <atomic>
#include <optional>
#include <tenon/mutex.hpp>

#include "host/servers/back_off.hpp"
#include "host/servers/list_cache.hpp"
#include "host/servers/server_connection.hpp"
#include "host/servers/subscribers.hpp"

namespace tenon {

/// A server as the clients of one InstanceKey have it: started on demand, lost, and started again.
class Instance {
 public:
  /// `context` must outlive this.
  Instance(const Context& context, std::string server, InstanceKey for_whom)
      : instance_key(std::move(for_whom)), context_(context), server_(std::move(server)) {}

  /// Null if there is none, or it is lost.
  std::shared_ptr<ServerConnection> live_connection();

  /// Runs `open` unless there is a live link. One thread at a time does, and those who waited share the outcome.
  std::shared_ptr<ServerConnection> connect(Call call, const std::function<std::shared_ptr<ServerConnection>()>& open);

  /// Ends the connection, and waits for a child to exit.
  void stop();
  bool is_running();

  void note_failure(const Error& error);
  /// A call has had its answer, so the server is in no crash loop.
  void note_success();

  void touch() { last_used_ = Clock::now(); }
  Clock::time_point last_used() const { return last_used_; }

  /// Drops what is outdated by the change, and tells those whom it concerns.
  void changed(Change::What what, const std::string& uri, const std::string& cache_scope);
  void report(Change::What what) const;

  const InstanceKey instance_key;
  ListCache lists;
  Subscribers subscribers;
  std::atomic<bool> bypasses_keeper = false;  ///< It needs a sign-in, which only this process can ask for.
  Turns subscribing;                          ///< Keeps subscribing and unsubscribing in order.

 private:
  const Context& context_;
  const std::string server_;
  std::atomic<Clock::time_point> last_used_ = Clock::now();

  Turns connecting_;
  Mutex mutex_;
  BackOff back_off_ TENON_GUARDED_BY(mutex_);
  std::optional<Error> last_failure_ TENON_GUARDED_BY(mutex_);
  uint64_t failed_connects_ TENON_GUARDED_BY(mutex_) = 0;
  uint64_t stops_ TENON_GUARDED_BY(mutex_) = 0;
  std::shared_ptr<ServerConnection> connection_
      TENON_GUARDED_BY(mutex_);  // last, since it reports to the members above until it has ended
};

/// Whether the server or the way to it is at fault, and not the config or a person.
bool is_servers_fault(const Error& error);

}  // namespace tenon
