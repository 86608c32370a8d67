#include "cli/print_config.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <string>
#include <tenon/environment_needs.hpp>
#include <vector>

#include "cli/agent_entry.hpp"
#include "cli/agent_variables.hpp"
#include "cli/console.hpp"
#include "gateway/agents.hpp"
#include "gateway/hosts.hpp"
#include "gateway/http/frontend.hpp"
#include "gateway/http/listening_address.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/path.hpp"
#include "os/process.hpp"

namespace tenon::cli {
namespace {

/// An agent starts it in another folder and without this shell's variables, so the arguments say everything.
std::vector<std::string> stdio_arguments(const gateway::Agent& agent, const Invocation& invocation) {
  std::vector<std::string> arguments{"serve"};
  const auto carry = [&](const char* flag, const std::string& value) {
    if (!value.empty()) arguments.insert(arguments.end(), {flag, value});
  };
  const auto chosen = [&](const char* flag, const char* variable) {
    return invocation.has(flag) ? invocation.text(flag) : os::variable(variable);
  };
  const std::string config = chosen("--config", "TENON_CONFIG");
  carry("--config", config.empty() || config.starts_with("~/")
                        ? config
                        : os::to_utf8(std::filesystem::absolute(os::to_path(config)).lexically_normal()));
  carry("--profile", chosen("--profile", "TENON_PROFILE"));
  carry("--passthrough", invocation.text("--passthrough"));
  carry("--mode", invocation.text("--mode"));
  carry("--timeout", invocation.text("--timeout"));
  if (invocation.has("--no-mcp")) arguments.emplace_back("--no-mcp");
  carry("--agent", invocation.has("--agent") ? invocation.text("--agent") : std::string(agent.name));
  return arguments;
}

AgentEntry http_entry_for(const gateway::Agent& agent, const Invocation& invocation, Host& host) {
  const GatewaySettings settings = host.gateway_settings();
  const Url address = gateway::listening_address(invocation.text("--http"), settings);
  if (address.port == 0 && settings.public_url.empty()) {
    throw Error(Status::invalid, "port 0 is another port on every start", "give the one that the gateway will use");
  }
  const std::string url = settings.public_url.empty() ? gateway::reachable(address).text()
                                                      : settings.public_url + std::string(gateway::mcp_path);
  if (invocation.has("--no-auth")) {
    gateway::require_private(address, settings);
    return http_entry(agent.entry, url, {});
  }
  const std::string name(invocation.has("--token") ? invocation.text("--token") : gateway::default_token_name);
  return http_entry(agent.entry, url, gateway::TokenStore(host).get(name).secret);
}

AgentEntry stdio_entry_for(const gateway::Agent& agent, const Context& context) {
  const EnvironmentNeeds needs = environment_needs(context.unattended_options());
  const VariableValues present = os::variables();
  if (const std::string warning = withheld_variables_warning(agent, needs, present); !warning.empty())
    Context::warn(warning);
  return stdio_entry(agent.entry, os::to_utf8(os::own_program()), stdio_arguments(agent, context.invocation),
                     variables_to_name(agent, needs, present));
}

void show_entry(const gateway::Agent& agent, const AgentEntry& entry) {
  console::tell(fmt::format("Add this to {}:\n", agent.entry.file));
  console::print(entry.text);
  if (entry.command.empty()) return;
  // What is not a terminal may be a log.
  if (entry.holds_token && !os::is_terminal(console::Stream::err)) {
    console::tell(fmt::format("Or run `{}` as --json gives it, under `command`.\n", agent.entry.add_command));
  } else {
    console::tell(fmt::format("Or run:\n{}\n", entry.command));
  }
}

}  // namespace

Exit print_agent_config(Context& context) {
  const Invocation& invocation = context.invocation;
  const gateway::Agent& agent = gateway::agent_named(invocation.text("--print-config"));
  Host& host = context.host();
  if (invocation.has("--passthrough")) gateway::require_source(host, invocation.text("--passthrough"));
  const AgentEntry entry =
      invocation.has("--http") ? http_entry_for(agent, invocation, host) : stdio_entry_for(agent, context);
  if (context.wants_json()) {
    json::Object output;
    output.add("agent", agent.name).add("file", agent.entry.file).add("text", entry.text);
    Context::print_json(output.add_if(!entry.command.empty(), "command", entry.command));
  } else {
    show_entry(agent, entry);
  }
  return Exit::done;
}

}  // namespace tenon::cli
