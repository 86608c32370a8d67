// A Host that runs a server for others.
#include "host/api/state.hpp"

namespace tenon {
namespace {

Server& kept_server(const ServerSet& servers, std::string_view name) {
  Server& server = servers.named(name);
  if (!server.entry().keep_alive) throw Error(Status::invalid, "the server has no `keep_alive`").at(Stage::config);
  return server;
}

}  // namespace

std::string Host::kept_identity(std::string_view server) {
  return kept_server(state_->servers, server).kept_identity();
}

std::string Host::request_as_keeper(std::string_view server, std::string_view method, json::View params,
                                    const RequestOptions& options) {
  Server& kept = kept_server(state_->servers, server);
  const RequestContext request_context(options);
  if (method != "resources/subscribe") return kept.request(method, params, request_context);
  kept.follow(params["uri"].text(), true, request_context);
  return "{}";
}

}  // namespace tenon
