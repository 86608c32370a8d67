// What a product's files say of servers by their names. It holds for the servers from all of that product's files.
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

struct ToolRule {
  ActionPolicy policy = ActionPolicy::deny;
  std::string glob;
  /// With a name or `*`, `glob` is about a tool's own name. Without, it is about the product's name for the tool.
  std::string server;
};

/// Claude Code's `allowedMcpServers` or `deniedMcpServers`.
struct ServerList {
  std::set<std::string> names;
  std::set<std::vector<std::string>> command_lines;
  std::vector<std::string> urls;  ///< Globs
};

struct ProductRules {
  /// `name` is the server's in that product.
  void apply_to(Server& server, const std::string& name, Approvals& approvals, const Environment& environment) const;

  const Dialect* dialect = nullptr;
  bool are_all_off = false;
  std::set<std::string> switched_off;
  std::set<std::string> switched_off_in_any_case;  ///< In lower case.
  std::optional<std::set<std::string>> only_these;
  std::optional<ServerList> allowed_servers;
  ServerList denied_servers;
  std::optional<std::vector<std::string>> allowed_tools;  ///< Globs of `mcp__SERVER__TOOL` and `a2a_agent_ID`.
  std::vector<ToolRule> tool_rules;  ///< The first that matches decides. One that allows only makes an exception.
  std::map<std::string, std::vector<std::string>> only_tools;  ///< By server.
  WithheldVariables variables;
};

/// What `glob` asks of the rest of a name that starts with `prefix`. Empty if it can match no such name.
std::vector<std::string> globs_after(std::string_view glob, std::string_view prefix);

}  // namespace tenon::config
