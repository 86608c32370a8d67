// Filters and approvals, as pure functions.
#pragma once

#include <string>
#include <tenon/guards.hpp>
#include <vector>

#include "config/config.hpp"

namespace tenon::guard {

bool any_matches(const std::vector<std::string>& globs, const std::string& text);

bool passes_filter(const config::Filter& filter, const std::string& name);

/// Whether a glob under `approvals.deny` matches every tool that the source could have, as `SOURCE:*` does.
bool denies_source(const config::Approvals& approvals, const SourceName& source);

/// The filter's globs that match none of `tools`, which most likely means a slip.
std::vector<std::string> unmatched_globs(const config::ToolRules& rules, const std::vector<Tool>& tools);

struct ApprovalDecision {
  ActionPolicy policy;
  std::string_view reason;  ///< "approvals.deny", "approvals.allow", "read-only" or "approvals.actions".
};

ApprovalDecision decide_approval(const Tool& tool, const config::Approvals& approvals, ActionPolicy when_unset);

}  // namespace tenon::guard
