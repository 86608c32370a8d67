#include "cli/agent_variables.hpp"

#include <fmt/core.h>

#include <vector>

#include "cli/layout.hpp"

namespace tenon::cli {

using Passing = gateway::EntryForm::Variables;

std::set<std::string> variables_to_name(const gateway::Agent& agent, const EnvironmentNeeds& needs,
                                        const VariableValues& present) {
  std::set<std::string> names = needs.of_config;
  names.emplace("TENON_VAULT_KEY");
  // A list has room for them all, but a reference takes a line.
  for (const std::string& name : needs.of_host) {
    if (agent.entry.variables == Passing::listed || present.contains(name)) names.insert(name);
  }
  return names;
}

std::string withheld_variables_warning(const gateway::Agent& agent, const EnvironmentNeeds& needs,
                                       const VariableValues& present) {
  if (agent.entry.variables == Passing::inherited) return {};
  if (agent.entry.variables != Passing::withheld) {
    if (needs.inheriting_servers.empty()) return {};
    return fmt::format(
        "{} may pass on only the variables that this entry names. If a server with `inherit_env` ({}) needs "
        "another, list it under that server's `pass_env` and print the entry again",
        agent.name, joined(needs.inheriting_servers, ", "));
  }
  std::vector<std::string> lost;
  for (const std::string& name : variables_to_name(agent, needs, present)) {
    if (present.contains(name)) lost.push_back(name);
  }
  if (lost.empty()) return {};
  return fmt::format(
      "{} can't be told to pass on {}. Write the values under `env` in the entry, or give a server its secrets "
      "through `tenon secret set` or the .env beside the config",
      agent.name, joined(lost, ", "));
}

VariableValues without_unset_references(const gateway::Agent& agent, VariableValues received) {
  if (agent.entry.variables != Passing::referenced) return received;
  std::erase_if(received, [&](const auto& variable) {
    return variable.second.empty() || variable.second == agent.entry.reference_to(variable.first);
  });
  return received;
}

}  // namespace tenon::cli
