// The daemon: a background process that keeps one server running for the commands of one user. daemon.cpp is the
// daemon's side, and daemon_source.cpp is the command's.
#pragma once

#include <tenon/host.hpp>
#include <tenon/keeper.hpp>
#include <vector>

namespace tenon::daemon {

/// Serves the socket that it was started with, until the server has ended or been idle for its `idle_timeout`.
void run(HostOptions options, const std::string& server, Call stop);

/// Finds a server's daemon, or starts this program with `arguments` and the server's name.
/// Where there can be no daemon, the server's log gets a warning and the command runs the server itself.
Keeper keeper_started_with(std::vector<std::string> arguments);

}  // namespace tenon::daemon
