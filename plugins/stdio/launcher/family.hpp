#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

namespace tenon::stdio {

/// A server and all that descends from it. The caller is their subreaper, so orphans become its children.
class Family {
 public:
  explicit Family(pid_t server) : server_(server), server_group_(server) {}

  /// Collects those that have ended. Returns whether any are left.
  bool reap();

  /// Sends `signal` to the process groups of the server and of the orphans. No group gets TERM twice.
  void signal_groups(int signal);

  /// The server's wait status, once it has ended.
  std::optional<int> server_status() const { return server_status_; }

 private:
  pid_t server_;
  std::optional<pid_t> server_group_;  // forgotten once empty, as the number may be used again
  std::optional<int> server_status_;
  std::vector<pid_t> warned_groups_;
};

}  // namespace tenon::stdio
