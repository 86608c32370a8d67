#include "gateway/backends/status_tool.hpp"

#include <tenon/model_errors.hpp>
#include <tenon/text.hpp>

#include "gateway/backends/list_aggregator.hpp"
#include "gateway/errors.hpp"
#include "gateway/server_state.hpp"

namespace tenon::gateway {
namespace {

json::Object describe_failure(const Error& given) {
  const Error failure = without_trust_instructions(given);
  json::Object entry;
  entry.add("server", failure.server)
      .add("state", is_still_starting(failure) ? "starting" : state_after(failure))
      .add("cause", printable(failure.message))
      .add_if(!failure.hint.empty(), "hint", printable(failure.hint))
      .add_if(failure.status == Status::auth_required && !failure.detail.empty(), "signInUrl",
              printable(failure.detail));
  return entry;
}

json::Object describe_source(const ServerActivity& source, const std::vector<Error>& failures) {
  for (const Error& failure : failures) {
    if (failure.server == source.name) return describe_failure(failure);
  }
  if (source.failure) {
    Error failure = *source.failure;
    failure.server = source.name;
    return describe_failure(failure);
  }
  json::Object entry;
  entry.add("server", source.name).add("state", state_of(source, /*is_trusted=*/true));
  entry.add_if(!source.description.empty(), "description", printable(source.description));
  return entry;
}

}  // namespace

std::string status_tool_definition() {
  return json::Object()
      .add("name", status_tool_name)
      .add("description",
           "A server behind this gateway or its config is not working, so tools may be missing. "
           "Gives each server's state, the cause, and what the user can do about it.")
      .add("inputSchema", json::View(R"({"type":"object","properties":{}})"))
      .add("annotations", json::View(R"({"readOnlyHint":true})"))
      .take();
}

json::Array describe_failures(const std::vector<Error>& failures) {
  json::Array entries;
  for (const Error& failure : failures) entries.add(describe_failure(failure));
  return entries;
}

CallResult status_report(const std::vector<ServerActivity>& sources, const std::vector<Error>& failures,
                         const std::optional<Error>& config_failure) {
  json::Array servers;
  for (const ServerActivity& source : sources) servers.add(describe_source(source, failures));
  json::Object report;
  report.add("servers", servers);
  if (config_failure) report.add("configError", printable(explained(*config_failure)));
  const CallResult as_text = CallResult::of_text(report.raw());
  return {json::Object().add_members(as_text.view()).add("structuredContent", report).take()};
}

}  // namespace tenon::gateway
