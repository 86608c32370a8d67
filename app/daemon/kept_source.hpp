// A command's end of the daemon.
#pragma once

#include <tenon/keeper.hpp>
#include <vector>

namespace tenon::daemon {

/// Finds a server's daemon, or starts this program with `arguments` and the server's name.
/// Where there can be no daemon, the server's log gets a warning and the command runs the server itself.
Keeper keeper_started_with(std::vector<std::string> arguments);

}  // namespace tenon::daemon
