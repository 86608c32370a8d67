#include "daemon/control.hpp"

#include "os/process.hpp"

namespace tenon::daemon {
namespace {

constexpr Millis time_to_greet = std::chrono::seconds(3);
constexpr Millis time_to_stop = std::chrono::seconds(10);

Running described(const std::string& socket, const Greeted& daemon) {
  const std::string build = daemon.fact("build").text();
  const auto number = [&](std::string_view name) { return daemon.fact(name).integer().value_or(0); };
  return {socket,
          daemon.fact("server").text(),
          daemon.fact("profile").text(),
          build.substr(0, build.find(' ')),
          number("pid"),
          number("started"),
          number("busy")};
}

}  // namespace

std::optional<Greeted> Greeted::at(const SocketFolder& folder, const std::string& name, Call call) {
  std::optional<os::LocalSocket> socket = folder.connect(name);
  if (!socket) return std::nullopt;
  auto wire = std::make_unique<Wire>(std::move(*socket));
  std::optional<std::string> greeting = wire->receive(call);
  if (!greeting) return std::nullopt;
  return Greeted{std::move(wire), std::move(*greeting)};
}

std::vector<Running> running_daemons(Call call) {
  std::vector<Running> all;
  if (!std::filesystem::exists(SocketFolder::location())) return all;
  const SocketFolder folder;
  for (const std::string& name : folder.names()) {
    try {
      if (const auto daemon = Greeted::at(folder, name, CallScope(call, time_to_greet))) {
        all.push_back(described(name, *daemon));
      } else {
        folder.remove_if_stale(name);
      }
    } catch (const Error&) {
      call.check();
      if (const auto silent = folder.connect(name))
        all.push_back({.socket = name, .pid = silent->peer_process().value_or(0)});
    }
  }
  std::ranges::sort(all, {}, &Running::server);
  return all;
}

void stop_daemon(const Running& daemon, Call call) {
  const SocketFolder folder;
  if (daemon.server.empty()) return os::kill_process(static_cast<int>(daemon.pid));
  const CallScope patience(call, time_to_stop);
  const auto greeted = Greeted::at(folder, daemon.socket, patience);
  if (!greeted || !greeted->wire->send(json::Object().add("stop", "now"), patience)) return;
  greeted->wire->socket().await_hang_up(patience);
  call.check();
  if (patience.expired()) os::kill_process(static_cast<int>(daemon.pid));
}

}  // namespace tenon::daemon
