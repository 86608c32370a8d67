// Writes the entry that makes an agent use the gateway, in the form that the table of agents gives.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "gateway/agents.hpp"

namespace tenon::cli {

struct AgentEntry {
  std::string text;  ///< A whole config file with this one server.
  /// A shell command that adds it in place of an edit. Empty if the agent has none.
  std::string command;
  bool holds_token = false;
};

/// `variables` are the names of those that the agent is to pass on.
AgentEntry stdio_entry(const gateway::EntryForm& form, const std::string& program, std::vector<std::string> arguments,
                       const std::set<std::string>& variables);

/// `token` is empty if none is needed.
AgentEntry http_entry(const gateway::EntryForm& form, const std::string& url, const std::string& token);

}  // namespace tenon::cli
