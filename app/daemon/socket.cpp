#include "daemon/socket.hpp"

#include <fmt/core.h>

#include <system_error>
#include <tenon/files.hpp>
#include <tenon/host.hpp>

#include "os/environment.hpp"
#include "os/process.hpp"

namespace tenon::daemon {
namespace {

os::Path folder_in(const char* variable) {
  const os::Path folder = os::to_path(os::variable(variable));
  return folder.is_absolute() ? folder : os::Path();
}

os::Path absolute_location() {
  os::Path path = SocketFolder::location();
  if (path.is_relative()) throw Error(Status::invalid, "neither XDG_RUNTIME_DIR nor HOME is set");
  return path;
}

/// Held while a socket is replaced or removed.
os::Path socket_lock() { return SocketFolder::location() / "sockets.lock"; }

}  // namespace

std::filesystem::path SocketFolder::location() {
  if (const os::Path runtime = folder_in("XDG_RUNTIME_DIR"); !runtime.empty()) return runtime / "tenon";
  const os::Path state = folder_in("XDG_STATE_HOME");
  return (state.empty() ? folder_in("HOME") / ".local/state" : state) / "tenon/run";
}

SocketFolder::SocketFolder() : os::SocketFolder(absolute_location(), "the daemon") {}

void SocketFolder::start_unless_running(const std::string& name, std::vector<std::string> arguments, Call call) const {
  const files::Lock lock(socket_lock(), call);
  if (connect(name)) return;
  const os::Handle listener = listen(name);
  arguments.insert(arguments.begin(), "tenon");
  os::Launch launch{.words = std::move(arguments), .program = os::own_program(), .is_detached = true};
  try {
    os::spawn(std::move(launch), os::Handle(), listener);
  } catch (const std::system_error& error) {
    throw Error(Status::unavailable, "cannot start the daemon: " + error.code().message());
  }
}

void SocketFolder::remove_if_stale(const std::string& name) const {
  const files::Lock lock(socket_lock());
  if (!connect(name)) remove(name);
}

os::LocalListener inherited_listener() {
  os::Handle socket = os::LocalListener::inherited();
  if (!socket) {
    throw Error(Status::invalid, "the daemon is not started by hand",
                "Set `keep_alive: true` on a server, and use it.");
  }
  return {std::move(socket), SocketFolder()};
}

const std::string& build_stamp() {
  static const std::string stamp = fmt::format("{} {}", version(), os::own_program_stamp());
  return stamp;
}

}  // namespace tenon::daemon
