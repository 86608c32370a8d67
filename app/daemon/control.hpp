// Finding daemons, and stopping them. These work with a daemon of any version.
#pragma once

#include <memory>

#include "daemon/message_channel.hpp"

namespace tenon::daemon {

/// A connection to a daemon, which has introduced itself.
struct DaemonConnection {
  /// Nothing if nobody listens under that name, or whoever does hangs up.
  static std::optional<DaemonConnection> at(const SocketFolder& folder, const std::string& name, Call call);

  json::View fact(std::string_view name) const { return json::View(greeting)[name]; }

  std::unique_ptr<MessageChannel> channel;
  std::string greeting;
};

struct Running {
  std::string socket;  ///< Its name in the SocketFolder.
  std::string server;  ///< Empty if it does not answer.
  std::string profile;
  std::string version;
  int64_t pid = 0;
  int64_t started = 0;   ///< In seconds since 1970.
  int64_t commands = 0;  ///< That are using it now.
};

/// By their servers' names. Removes the sockets that nobody listens on.
std::vector<Running> running_daemons(Call call);

/// Cancels its calls, and returns once its server has ended.
void stop_daemon(const Running& daemon, Call call);

}  // namespace tenon::daemon
