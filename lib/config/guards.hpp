// Reads the keys that restrict or record calls. An unknown key under any of them is an error.
#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// Each of these merges the entry into its first argument.
void read_filter(Filter& filter, const Entry& entry);
void read_tool_rules(ToolRules& rules, const Entry& entry);
void read_approvals(Approvals& approvals, const Entry& entry);
void read_sanitize(Sanitize& sanitize, const Entry& entry);
void read_audit(Audit& audit, const Entry& entry);

/// Each of these applies only the parts of `wanted` that are stricter, and returns false if it left any out.
bool tighten(Filter& filter, const Filter& wanted);
bool tighten(ToolRules& rules, const ToolRules& wanted);
bool tighten(Approvals& approvals, const Approvals& wanted);
bool tighten(Sanitize& sanitize, const Sanitize& wanted);

/// Adds the filters that `wanted` has on tools, resources and prompts.
void add_filters(Server& server, const Server& wanted);

}  // namespace tenon::config
