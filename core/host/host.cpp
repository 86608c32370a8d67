// The Host's catalog, and the one call path.
#include "host/caller.hpp"
#include "host/state.hpp"

namespace tenon {
namespace {

void check_arguments(std::string_view arguments, const config::Limits& limits) {
  try {
    if (arguments.size() > limits.max_message_bytes) {
      throw Error(Status::too_large, "they are longer than " + std::to_string(limits.max_message_bytes) +
                                         " bytes (limits.max_message_bytes)");
    }
    json::check(arguments, limits.max_json_depth);
    if (!json::View(arguments).is_object()) throw Error(Status::invalid, "they must be a JSON object");
  } catch (Error& error) {
    error.message.insert(0, "the arguments cannot be sent: ");
    throw std::move(error).at(Stage::config).before_it_ran();
  }
}

}  // namespace

std::string_view version() { return TENON_VERSION; }

Host::Host(HostOptions options) : state_(std::make_unique<State>(std::move(options))) {}

Host::~Host() = default;

Catalog Host::tools(const RequestOptions& options) {
  Catalog catalog;
  for (auto& listed : ServerSet::list(state_->servers.enabled(), Link::Freshness::current, Errand(options))) {
    if (listed.error) catalog.errors.push_back(std::move(*listed.error));
    if (listed.tools) catalog.tools.insert(catalog.tools.end(), listed.tools->all().begin(), listed.tools->all().end());
  }
  return catalog;
}

std::vector<Tool> Host::tools_of(std::string_view server, const RequestOptions& options) {
  const Errand errand(options);
  return state_->servers.named(server).use(
      errand, [&](Link& link) { return link.tools(Link::Freshness::current, errand.call())->all(); });
}

Tool Host::find_tool(std::string_view name, const RequestOptions& options) {
  return *state_->servers.resolve(name, Errand(options)).tool;
}

CallResult Host::call(std::string_view name, std::string_view arguments, const RequestOptions& options) {
  check_arguments(arguments, state_->context.config.limits);
  const Errand errand(options);
  const ServerSet::Target target = state_->servers.resolve(name, errand);

  json::Object params;
  params.add("name", target.tool->name).add("arguments", json::View(arguments));
  CallResult result{target.server->use(errand, [&](Link& link) {
    link.tools(Link::Freshness::known, errand.call());  // a new connection learns here how its tools are called
    Caller caller(errand, target.server->entry().timeouts, link);
    return caller.timed([&](Call call) { return link.source().call_tool(params.view(), caller, call); });
  })};
  target.server->note_success();
  return result;
}

}  // namespace tenon
