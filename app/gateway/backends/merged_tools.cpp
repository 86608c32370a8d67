#include "gateway/backends/merged_tools.hpp"

#include "gateway/backends/apps.hpp"
#include "gateway/backends/compact_tools.hpp"
#include "gateway/backends/resource_links.hpp"
#include "gateway/errors.hpp"

namespace tenon::gateway {

// `execution` is about tasks, which the gateway waits for itself.
std::string under_wire_name(const Tool& tool) {
  const json::View definition(tool.definition);
  const json::View given_meta = definition["_meta"];
  const std::string meta = given_meta ? with_public_page(tool.source.text(), given_meta) : "";
  return json::Object()
      .add("name", tool.wire_name)
      .add_members(definition, {"name", "execution", "_meta"})
      .add("_meta", json::View(meta))
      .take();
}

std::string under_wire_name(const Prompt& prompt) {
  return json::Object().add("name", prompt.wire_name).add_members(json::View(prompt.definition), {"name"}).take();
}

RequestOptions lookup_options(const Request& request, Freshness freshness) {
  RequestOptions options = options_for(request.client, request.cancellation);
  options.for_model = true;
  options.freshness = freshness;
  return options;
}

CallArguments::CallArguments(json::View given) : unquoted_(given.text()), object_(given) {
  if (given.is_string() && (unquoted_.empty() || json::is_valid(unquoted_))) object_ = json::View(unquoted_);
  if (!object_) object_ = json::View("{}");
  if (!object_.is_object()) throw Error(Status::invalid, "`arguments` must be an object");
}

std::string call_merged_tool(const Request& request, const std::string& name, json::View given_arguments,
                             RequestOptions options) {
  const CallArguments arguments(given_arguments);
  if (name == "read_more") {
    if (auto result = read_more_of_gateway(request, arguments.object())) return std::move(*result);
  }
  struct {
    std::function<void(const Tool&)> admit;
    std::string source;
  } seen{std::move(options.admit), {}};
  options.admit = [&seen](const Tool& tool) {
    seen.source = tool.source.text();
    if (seen.admit) seen.admit(tool);
  };
  try {
    CallResult result = request.host->call(name, arguments.object().raw(), options);
    return seen.source.empty() ? std::move(result.raw) : with_public_links(request, seen.source, std::move(result.raw));
  } catch (const Error& error) {
    if (error.status == Status::remote || error.status == Status::not_found || error.status == Status::cancelled) throw;
    return CallResult::of_text(explained(error), /*is_error=*/true).raw;
  }
}

}  // namespace tenon::gateway
