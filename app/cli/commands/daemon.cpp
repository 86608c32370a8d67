// daemon status, stop and run.
#include "daemon/daemon.hpp"

#include <fmt/chrono.h>

#include "cli/commands/all.hpp"
#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/layout.hpp"
#include "daemon/control.hpp"
#include "os/environment.hpp"

namespace tenon::cli {
namespace {

std::string start_time_of(const daemon::RunningDaemon& one) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(one.started));
}

json::Array daemons_json(const std::vector<daemon::RunningDaemon>& all) {
  json::Array list;
  for (const daemon::RunningDaemon& one : all) {
    list.add(json::Object()
                 .add("name", one.server)
                 .add("profile", one.profile)
                 .add("pid", one.pid)
                 .add("version", one.version)
                 .add("started_at", start_time_of(one))
                 .add("commands", one.commands));
  }
  return list;
}

Exit run_daemon_status(Context& context) {
  const std::vector<daemon::RunningDaemon> all = daemon::running_daemons(context.interruption());
  if (context.wants_json()) {
    Context::print_json(json::Object().add("running", !all.empty()).add("servers", daemons_json(all)));
    return Exit::done;
  }
  Rows rows = {{"SERVER", "PROFILE", "PID", "SINCE", "COMMANDS"}};
  for (const daemon::RunningDaemon& one : all) {
    rows.push_back(one.server.empty()
                       ? std::vector<std::string>{"(not answering)", "-", std::to_string(one.pid), "-", "-"}
                       : std::vector{one.server, one.profile.empty() ? "-" : one.profile, std::to_string(one.pid),
                                     start_time_of(one), std::to_string(one.commands)});
  }
  console::print(all.empty() ? "No daemon is running. One starts for each server with `keep_alive: true`.\n"
                             : columns(rows));
  return Exit::done;
}

Exit run_daemon_stop(Context& context) {
  std::vector<daemon::RunningDaemon> chosen = daemon::running_daemons(context.interruption());
  if (!context.invocation.operands.empty())
    std::erase_if(chosen, [&](const daemon::RunningDaemon& one) { return one.server != context.operand(0); });
  for (const daemon::RunningDaemon& one : chosen) daemon::stop_daemon(one, context.interruption());
  if (context.wants_json()) {
    Context::print_json(json::Object().add("stopped", daemons_json(chosen)));
  } else {
    console::print(fmt::format("Stopped {}.\n", counted(chosen.size(), "server")));
  }
  return Exit::done;
}

Exit run_daemon(Context& context) {
  HostOptions options = context.unattended_options();
  if (options.profile.empty()) options.profile = os::variable("TENON_PROFILE");
  daemon::run(std::move(options), context.operand(0), context.interruption());
  return Exit::done;
}

}  // namespace

Command daemon_status_command() {
  return {.name = "daemon status",
          .summary = "Show the servers that are kept alive between commands",
          .examples = {"tenon daemon status"},
          .run = run_daemon_status};
}

Command daemon_stop_command() {
  return {.name = "daemon stop",
          .summary = "Stop the servers that are kept alive, or one",
          .operands = {"[NAME]", 0, 1},
          .operand_values = {{Values::Of::servers}},
          .examples = {"tenon daemon stop", "tenon daemon stop browser"},
          .run = run_daemon_stop};
}

Command daemon_run_command() {
  return {.name = "daemon run",
          .summary = "Be a server's daemon; other commands start this",
          .operands = {"NAME", 1, 1},
          .examples = {"tenon call browser:navigate url=https://example.com   # starts it, given keep_alive"},
          .run = run_daemon,
          .hidden = true};
}

}  // namespace tenon::cli
