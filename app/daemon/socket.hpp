// Where daemons listen, and how one is started.
#pragma once

#include <filesystem>
#include <string>
#include <tenon/call.hpp>
#include <vector>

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

/// Differs between two builds of this program.
const std::string& build_stamp();

}  // namespace tenon::daemon
