#include "gateway/backends/passthrough_backend.hpp"

#include <tenon/optional.hpp>

#include "gateway/errors.hpp"
#include "gateway/outgoing/outgoing.hpp"

namespace tenon::gateway {
namespace {

bool share_an_era(const Client& client, const ServerInfo& server) {
  return client.is_stateless() == (server.protocol_version == mcp::stateless_revision);
}

/// Tasks differ between the eras, so the gateway waits for them itself.
std::string without_tasks(json::View capabilities) {
  json::Object extensions;
  extensions.add_members(capabilities["extensions"], {"io.modelcontextprotocol/tasks"});
  return json::Object()
      .add_members(capabilities, {"tasks", "extensions"})
      .add_if(!extensions.empty(), "extensions", extensions)
      .take();
}

std::string without_task_list(json::View capabilities) {
  return json::Object()
      .add_members(capabilities, {"tasks"})
      .add_if(capabilities["tasks"].is_object(), "tasks", json::Object().add_members(capabilities["tasks"], {"list"}))
      .take();
}

}  // namespace

ServerInfo PassthroughBackend::info_for(const Request& request) const {
  RequestOptions options = options_for(request.client, request.cancellation);
  engaged(options.relay).leave = Relay::Leave::everything;
  ServerInfo info = request.host->info(server_, options);
  if (!json::View(info.implementation)["name"]) info.implementation = own_implementation();
  return info;
}

ServerInfo PassthroughBackend::describe(const Request& request) {
  ServerInfo info = info_for(request);
  const json::View capabilities(info.capabilities);
  if (!share_an_era(*request.client, info)) {
    info.capabilities = without_tasks(capabilities);
  } else if (!request.client->traits().is_on_stream) {
    info.capabilities = without_task_list(capabilities);
  }
  return info;
}

Backend::RelayOptions PassthroughBackend::relay_options_for(const Request& request) {
  ServerInfo info = info_for(request);
  return {.left_to_client = share_an_era(*request.client, info) ? Relay::Leave::everything
                                                                : left_to_client_across_eras(*request.client),
          .passes_all_meta = true,
          .implementation = std::move(info.implementation)};
}

std::string PassthroughBackend::answer(const Request& request, RequestOptions options) {
  if (request.method == "tasks/list" && !request.client->traits().is_on_stream)
    throw rpc_error(mcp::code::method_not_found, "tasks/list is refused, as it would show other clients' tasks");
  json::Object params;  // the rest is in Relay::more_params
  params.add_members(request.params, {"_meta", "inputResponses", "requestState"});
  std::string output_schema;
  options.admit = [&output_schema, admit = std::move(options.admit)](const Tool& tool) {
    if (admit) admit(tool);
    output_schema = json::View(tool.definition)["outputSchema"].raw();
  };
  try {
    std::string result = request.host->forward(server_, request.method, params.view(), options);
    if (output_schema.empty()) return result;
    return outgoing::matching_output_schema(std::move(result), json::View(output_schema),
                                            request.client->traits().revision);
  } catch (const Error& error) {
    if (error.status != Status::denied || request.method != "tools/call") throw;
    return CallResult::of_text(message_with_hint(error), /*is_error=*/true).raw;
  }
}

}  // namespace tenon::gateway
