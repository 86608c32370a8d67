#include "daemon/control.hpp"

#include "os/process.hpp"

namespace tenon::daemon {
namespace {

constexpr Millis time_to_greet = std::chrono::seconds(3);
constexpr Millis time_to_stop = std::chrono::seconds(10);

Running described(const std::string& socket, const DaemonConnection& daemon) {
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

std::optional<DaemonConnection> DaemonConnection::at(const SocketFolder& folder, const std::string& name, Call call) {
  std::optional<os::LocalSocket> socket = folder.connect(name);
  if (!socket) return std::nullopt;
  auto channel = std::make_unique<MessageChannel>(std::move(*socket));
  std::optional<std::string> greeting = channel->receive(call);
  if (!greeting) return std::nullopt;
  return DaemonConnection{std::move(channel), std::move(*greeting)};
}

std::vector<Running> running_daemons(Call call) {
  std::vector<Running> all;
  if (!std::filesystem::exists(SocketFolder::location())) return all;
  const SocketFolder folder;
  for (const std::string& name : folder.names()) {
    try {
      if (const auto daemon = DaemonConnection::at(folder, name, CallScope(call, time_to_greet))) {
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
  const auto connected = DaemonConnection::at(folder, daemon.socket, patience);
  if (!connected || !connected->channel->send(json::Object().add("stop", "now"), patience)) return;
  connected->channel->socket().await_hang_up(patience);
  call.check();
  if (patience.expired()) os::kill_process(static_cast<int>(daemon.pid));
}

}  // namespace tenon::daemon
