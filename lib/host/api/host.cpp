// The Host's catalog.
#include "guard/rules.hpp"
#include "host/api/state.hpp"

namespace tenon {

std::string_view version() { return TENON_VERSION; }

Host::Host(HostOptions options) : Host(std::make_unique<State>(std::move(options), nullptr)) {}

Host::Host(std::unique_ptr<State> state) : state_(std::move(state)) {}

Host::~Host() = default;

Callee Host::State::resolve(std::string_view name, const RequestContext& request_context) {
  const std::shared_ptr<const BuiltIns::Entry> built_in = built_ins->find(name);
  if (!built_in || context.config.override_builtins) {
    try {
      ServerSet::Target target =
          servers.resolve(name, request_context, output_filter(request_context.options()).max_name_length());
      const catalog::Availability availability = target.owner->availability_of(*target.tool);
      if (!built_in || availability == catalog::Availability::offered)
        return {target.tool, availability, target.server, std::move(target.owner)};
    } catch (const Error& error) {
      if (!built_in || error.status == Status::cancelled) throw;
    }
  }
  return {.tool = &built_in->tool, .built_in = built_in};
}

void Host::add_built_in(std::string_view definition, BuiltInFunction run) {
  state_->built_ins->add(definition, std::move(run));
}

std::vector<Tool> Host::built_in_tools(const RequestOptions& options) {
  const bool may_lose = state_->context.config.override_builtins;
  return state_->built_ins_beside(ServerSet::list(may_lose ? state_->servers.enabled() : std::vector<Server*>(),
                                                  &Server::tools, RequestContext(options)),
                                  options);
}

std::vector<Tool> Host::State::built_ins_beside(const std::vector<ServerSet::Listed>& listings,
                                                const RequestOptions& options) const {
  std::vector<Tool> own = built_ins->tools(options.for_model);
  if (!context.config.override_builtins) return own;
  for (const ServerSet::Listed& listed : listings)
    std::erase_if(own, [&](const Tool& tool) { return listed.tools && listed.tools->offers(tool.name); });
  return own;
}

Catalog Host::tools(const RequestOptions& options) {
  const OutputFilter output = state_->output_filter(options);
  const bool overrides = state_->context.config.override_builtins;
  std::vector<ServerSet::Listed> listings =
      ServerSet::list(state_->servers.enabled(), &Server::tools, RequestContext(options));
  Catalog catalog;
  catalog.tools = state_->built_ins_beside(listings, options);
  for (ServerSet::Listed& listed : listings) {
    if (listed.error) catalog.errors.push_back(output.failure(std::move(*listed.error)));
    if (!listed.tools) continue;
    for (const Tool& tool : listed.tools->all()) {
      if (output.may_use(tool) && (overrides || !state_->built_ins->find(tool.wire_name)))
        catalog.tools.push_back(output.tool(tool));
    }
  }
  return catalog;
}

std::vector<Tool> Host::tools_of(std::string_view server, const RequestOptions& options) {
  const OutputFilter output = state_->output_filter(options);
  std::vector<Tool> tools =
      output.guarding({}, [&] { return state_->servers.named(server).tools(RequestContext(options))->all(); });
  std::erase_if(tools, [&](const Tool& tool) { return !output.may_use(tool); });
  for (Tool& tool : tools) tool = output.tool(std::move(tool));
  return tools;
}

std::vector<ToolChange> Host::pending_changes() {
  std::vector<ToolChange> changes;
  for (const Server* server : state_->servers.enabled()) {
    for (ToolChange& change : server->pins().pending()) {
      if (guard::passes_filter(server->entry().tools, change.tool)) changes.push_back(std::move(change));
    }
  }
  return changes;
}

bool Host::accept(const ToolChange& change) { return state_->servers.named(change.server).accept(change); }

bool Host::has_audit_log() const { return !state_->context.config.audit.path.empty(); }

void Host::read_audit(const std::function<void(json::View)>& take) { state_->context.audit.read(take); }

}  // namespace tenon
