// Requests that reach one server unaltered, as far as the guards allow.
#include "host/api/state.hpp"
#include "host/calls/content_guard.hpp"

namespace tenon {
namespace {

bool withholds_tools(const config::ToolRules& rules) {
  return !rules.allow.empty() || !rules.deny.empty() || rules.hold_changes || !rules.switched_off.empty();
}

/// A server may read a name more loosely than a glob does, so only an unrestricted one gets to judge it.
Callee callee_on(Server& server, const Tool& if_unlisted, const config::Approvals& approvals,
                 const RequestContext& request_context) {
  try {
    ServerSet::Target target = ServerSet::resolve_on(server, if_unlisted.name, request_context);
    return {target.tool, target.owner->availability_of(*target.tool), &server, std::move(target.owner)};
  } catch (const Error& error) {
    if (error.status != Status::not_found || withholds_tools(server.entry().tools) || !approvals.deny.empty()) throw;
    return {.tool = &if_unlisted, .server = &server, .is_listed = false};
  }
}

std::string offered_only(json::View page, const catalog::ToolSet& vetted) {
  json::Array tools;
  page["tools"].each_item([&](json::View definition) {
    const Tool* tool = vetted.by_name(definition["name"].text());
    if (tool && vetted.availability_of(*tool) == catalog::Availability::offered)
      tools.add(json::View(tool->definition));
  });
  return json::Object().add_members(page, {"tools"}).add("tools", tools).take();
}

}  // namespace

std::string Host::forward(std::string_view server, std::string_view method, json::View params,
                          const RequestOptions& options) {
  Server& asked = state_->servers.named(server);
  if (method == "tools/call") {
    const Tool named{asked.entry().name, params["name"].text()};
    // Some servers match members in any letter case, so an unknown one could stand in for the name.
    json::Object more;
    for (const char* key : {"_meta", "inputResponses", "requestState", "task"}) more.add(key, params[key]);
    const json::View arguments = params["arguments"];
    const auto find = [&](const RequestContext& request_context) {
      return callee_on(asked, named, state_->context.config.approvals, request_context);
    };
    return state_->call(named.name, arguments ? arguments.raw() : "{}", more.view(), options, find).raw;
  }
  const RequestContext request_context(options);
  std::string result = ContentGuard(state_->context, asked, request_context).request(method, params);
  if (method != "tools/list" || !withholds_tools(asked.entry().tools)) return result;
  return offered_only(json::View(result), *asked.live_tools(request_context));
}

}  // namespace tenon
