// How environment variables get through an agent to the gateway that it starts.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tenon/environment_needs.hpp>

#include "gateway/agents.hpp"

namespace tenon::cli {

using VariableValues = std::map<std::string, std::string>;

/// The variables that the agent's entry should name. `present` are those that are set now.
std::set<std::string> variables_to_name(const gateway::Agent& agent, const EnvironmentNeeds& needs,
                                        const VariableValues& present);

/// What the agent will withhold in spite of its entry, and what to do about it. Empty if there is nothing.
std::string withheld_variables_warning(const gateway::Agent& agent, const EnvironmentNeeds& needs,
                                       const VariableValues& present);

/// For a variable that its entry refers to and that is not set, an agent passes an empty text or the reference itself.
/// That would hide a value in `.env`, or the error that names the variable.
VariableValues without_unset_references(const gateway::Agent& agent, VariableValues received);

}  // namespace tenon::cli
