#include "host/servers/tool_vetting.hpp"

#include <fmt/core.h>

#include <tenon/text.hpp>

#include "base/strings.hpp"
#include "guard/rules.hpp"

namespace tenon {
namespace {

void report_change(const guard::Pins::Finding& finding, const Context& context, Endpoint endpoint) {
  constexpr size_t most_lines = 8;
  const ToolChange& change = finding.change;
  std::string text = fmt::format("the tool '{}' {}{}; `tenon review` accepts it", change.tool,
                                 change.is_new ? "is new" : "has changed", change.is_held ? ", and is held" : "");
  for (size_t line = 0; !change.is_new && line < std::min(change.diff.size(), most_lines); ++line) {
    text += "\n  " + spelled_out(excerpt(change.diff[line], 600));
  }
  endpoint.log(LogLevel::warning, text);
  if (finding.is_news)
    context.audit.write("tool-change", json::Object()
                                           .add("source", change.server)
                                           .add("tool", change.tool)
                                           .add("decision", change.is_held ? "held" : "reported")
                                           .view());
}

/// Of the globs under `approvals`, only one that spells out this server's name can be judged by its tools.
std::vector<std::string> unmatched_approval_globs(const config::Approvals& approvals, const std::string& server,
                                                  const std::vector<Tool>& tools) {
  config::ToolRules own;
  for (const auto* globs : {&approvals.allow, &approvals.deny}) {
    for (const std::string& glob : *globs) {
      if (glob.starts_with(server + ':')) own.deny.push_back(glob.substr(server.size() + 1));
    }
  }
  return guard::unmatched_globs(own, tools);
}

}  // namespace

std::shared_ptr<const catalog::ToolSet> vet_tools(std::vector<std::string> definitions, const config::Server& entry,
                                                  const guard::Pins& pins, const Context& context, ServerLog* log) {
  tenon_endpoint only_a_log{sizeof(tenon_endpoint), log};
  only_a_log.log = [](void* target, int32_t level, tenon_str text) noexcept {
    if (target) static_cast<ServerLog*>(target)->write(static_cast<LogLevel>(level), bridge::from_abi(text));
  };
  const Endpoint endpoint(&only_a_log);
  std::vector<Tool> tools = catalog::tools_from(entry.name, std::move(definitions), entry.tools.trust_hints,
                                                context.exact_tool_prefix(entry), context.config.limits, endpoint);
  for (const std::string& glob : guard::unmatched_globs(entry.tools, tools)) {
    endpoint.log(LogLevel::warning, fmt::format("the pattern '{}' under `tools` matches no tool", glob));
  }
  for (const std::string& glob : unmatched_approval_globs(context.config.approvals, entry.name.text(), tools)) {
    endpoint.log(LogLevel::warning,
                 fmt::format("the pattern '{}:{}' under `approvals` matches no tool", entry.name.text(), glob));
  }

  std::map<std::string, guard::Pins::Finding> changed;
  std::vector<guard::Pins::Finding> findings;
  if (!entry.offers_skills) findings = log ? pins.compare(tools, endpoint) : pins.differences(tools);
  for (const auto& finding : findings) {
    if (log && guard::passes_filter(entry.tools, finding.change.tool)) report_change(finding, context, endpoint);
    changed.emplace(finding.change.tool, finding);
  }
  for (Tool& tool : tools) {
    if (const auto found = changed.find(tool.name); found != changed.end() && !found->second.was_read_only)
      tool.read_only = false;
    tool.always_listed = guard::any_matches(entry.always_list, tool.name);
  }
  const auto availability = [&](const Tool& tool) {
    if (!guard::passes_filter(entry.tools, tool.name)) return catalog::Availability::filtered;
    if (entry.tools.switched_off.contains(tool.name)) return catalog::Availability::switched_off;
    return entry.tools.hold_changes && changed.contains(tool.name) ? catalog::Availability::held
                                                                   : catalog::Availability::offered;
  };
  return std::make_shared<const catalog::ToolSet>(std::move(tools), availability);
}

}  // namespace tenon
