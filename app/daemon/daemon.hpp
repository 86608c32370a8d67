// A background process that runs one server for the commands of one user.
#pragma once

#include <tenon/host.hpp>

namespace tenon::daemon {

/// Serves the socket that it was started with, until the server has ended or been idle for its `idle_timeout`.
void run(HostOptions options, const std::string& server, Call stop);

}  // namespace tenon::daemon
