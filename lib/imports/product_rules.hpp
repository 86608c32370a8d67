// The restrictions that another product's files put on servers and tools.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.hpp"
#include "imports/dialect.hpp"

namespace tenon::config {

/// A ToolRule allows, denies or asks about the tools that match a glob.
struct ToolRule {
  ActionPolicy policy = ActionPolicy::deny;
  std::string glob;
  /// If this is a server's name or `*`, `glob` matches a tool's own name. If it is empty, `glob` matches the product's
  /// name for the tool.
  std::string server;
};

/// Claude Code's `allowedMcpServers` or `deniedMcpServers`.
struct ServerList {
  std::set<std::string> names;
  std::set<std::vector<std::string>> command_lines;
  std::vector<std::string> urls;  ///< Globs
};

/// ProductRules holds what one of a product's files says about servers by name. The rules apply to the servers from all
/// of that product's files.
struct ProductRules {
  /// Applies the rules to a server, which that product knows as `name`.
  void apply_to(Server& server, const std::string& name, Approvals& approvals, const Environment& environment) const;

  const Dialect* dialect = nullptr;
  bool are_all_off = false;
  std::set<std::string> switched_off;
  std::set<std::string> switched_off_in_any_case;  ///< In lower case.
  std::optional<std::set<std::string>> only_servers;
  std::optional<ServerList> allowed_servers;
  ServerList denied_servers;
  std::optional<std::vector<std::string>> allowed_tools;  ///< Globs of `mcp__SERVER__TOOL` and `a2a_agent_ID`.
  std::vector<ToolRule> tool_rules;  ///< The first that matches decides. One that allows only makes an exception.
  std::map<std::string, std::vector<std::string>> only_tools;  ///< By server.
  WithheldVariables variables;
};

/// Returns the globs that the rest of a name must match, for a name that starts with `prefix` to match `glob`. The list
/// is empty if no such name can match.
std::vector<std::string> globs_after(std::string_view glob, std::string_view prefix);

}  // namespace tenon::config
