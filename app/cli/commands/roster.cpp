// list and add.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/all.hpp"
#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/layout.hpp"
#include "cli/snippet.hpp"

namespace tenon::cli {
namespace {

constexpr std::string_view add_example = "tenon add files npx -y @modelcontextprotocol/server-filesystem ~/docs";

std::string where_servers_go(const Invocation& invocation) {
  const std::string chosen =
      invocation.has("--config") ? invocation.text("--config") : console::variable("TENON_CONFIG");
  if (!chosen.empty()) return one_line(chosen);
  const std::filesystem::path folder = console::variable("XDG_CONFIG_HOME");
  return one_line(((folder.is_absolute() ? folder : "~/.config") / "tenon/config.yaml").string()) +
         " (or a project's tenon.yaml)";
}

json::Object roster_json(const Roster& roster) {
  json::Array servers;
  for (const ServerEntry& server : roster.servers) {
    servers.add(json::Object()
                    .add("name", server.name)
                    .add("transport", server.transport)
                    .add("enabled", server.enabled)
                    .add("trust", to_string(server.trust))
                    .add("origin", server.origin)
                    .add("target", server.target)
                    .add("description", server.description));
  }
  return json::Object().add("servers", servers).add("warnings", roster.warnings);
}

Exit run_list(Context& context) {
  const Roster roster = context.host().roster();
  const std::vector<std::string> told = context.host().config_warnings();
  for (const std::string& warning : roster.warnings) {
    if (std::ranges::count(told, warning) == 0) Context::warn(warning);
  }
  if (context.wants_json()) {
    Context::print_json(roster_json(roster));
  } else if (roster.servers.empty()) {
    console::print(fmt::format(
        "No servers are configured. To add one, run for example\n\n  {}\n\nand paste what it prints into {}.\n",
        add_example, where_servers_go(context.invocation)));
  } else {
    Rows rows = {{"NAME", "TRANSPORT", "ENABLED", "TRUST", "TARGET"}};
    for (const ServerEntry& server : roster.servers) {
      rows.push_back({server.name, server.transport, server.enabled ? "yes" : "no",
                      std::string(to_string(server.trust)), server.target});
    }
    console::print(columns(rows));
  }
  return Exit::done;
}

Exit run_add(Context& context) {
  const std::string snippet = server_snippet(context.operand(0), std::span(context.invocation.operands).subspan(1));
  if (context.wants_json()) {
    Context::print_json(json::Object().add("name", context.operand(0)).add("yaml", snippet));
  } else {
    console::print(snippet);
    console::tell(fmt::format("\nPaste this into {}, under `servers:` if that is there already.\n",
                              where_servers_go(context.invocation)));
  }
  return Exit::done;
}

bool names_a_program(const std::vector<std::string>& operands) { return operands.size() == 2 && !is_url(operands[1]); }

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the servers and whether they are trusted (the default)",
          .examples = {"tenon list", "tenon list --json --config ./servers.yaml"},
          .run = run_list};
}

Command add_command() {
  return {.name = "add",
          .summary = "Print a server's entry, to paste into a config file",
          .operands = {"NAME COMMAND-OR-URL...", 2, Operands::any, names_a_program},
          .examples = {add_example, "tenon add jira https://mcp.example.com/v1/mcp"},
          .run = run_add};
}

}  // namespace tenon::cli
