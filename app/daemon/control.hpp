// Starts, finds and stops daemons. Finding and stopping work with a daemon of any version.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <tenon/call.hpp>
#include <vector>

#include "daemon/message_channel.hpp"
#include "os/local_socket.hpp"

namespace tenon::daemon {

/// The folder that holds the sockets of this user's daemons.
class SocketFolder : public os::SocketFolder {
 public:
  /// Makes it if need be. Throws if it is another user's, or open to others.
  SocketFolder();

  static std::filesystem::path location();

  /// Unless someone listens there, replaces the socket and starts this program on it with these arguments,
  /// apart from the terminal. It can be connected to at once.
  void start_unless_running(const std::string& name, std::vector<std::string> arguments, Call call) const;

  void remove_if_stale(const std::string& name) const;
};

/// The socket that start_unless_running() has handed to this process. Throws if there is none.
os::LocalListener inherited_listener();

/// Returns a text that differs between any two builds of this program.
const std::string& build_stamp();

/// A connection to a daemon, which has introduced itself.
struct DaemonConnection {
  /// Nothing if nobody listens under that name, or whoever does hangs up.
  static std::optional<DaemonConnection> at(const SocketFolder& folder, const std::string& name, Call call);

  json::View greeting_member(std::string_view name) const { return json::View(greeting)[name]; }

  std::unique_ptr<MessageChannel> channel;
  std::string greeting;
};

/// What `tenon daemon status` shows of one daemon.
struct RunningDaemon {
  std::string socket;  ///< Its name in the SocketFolder.
  std::string server;  ///< Empty if it does not answer.
  std::string profile;
  std::string version;
  int64_t pid = 0;
  int64_t started = 0;   ///< In seconds since 1970.
  int64_t commands = 0;  ///< That are using it now.
};

/// Returns this user's daemons, sorted by their servers' names. Removes the sockets that nobody listens on.
std::vector<RunningDaemon> running_daemons(Call call);

/// Cancels its calls, and returns once its server has ended.
void stop_daemon(const RunningDaemon& daemon, Call call);

}  // namespace tenon::daemon
