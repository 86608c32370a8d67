#include "gateway/dispatch.hpp"

#include "gateway/outgoing/errors.hpp"
#include "gateway/outgoing/results.hpp"
#include "gateway/sessions/revisions.hpp"
#include "gateway/sessions/subscriptions.hpp"

namespace tenon::gateway {
namespace {

/// The one way out for every result that a server may have had a part in.
std::string deliver(Engine& engine, const Request& request, std::string result, json::View implementation,
                    bool is_verbatim = false) {
  const auto log_once = [&engine, &request](const outgoing::Omission& omission) {
    const std::string line = request.method + ": " + shown(omission.item) + ": " + shown(omission.cause);
    if (engine.omissions.is_new(line)) engine.hosts.log(LogLevel::warning, line);
  };
  return outgoing::result_for({.revision = request.client->traits().revision,
                               .method = request.method,
                               .request_params = request.params,
                               .implementation = implementation,
                               .passthrough = engine.resource_uris.passthrough(),
                               .is_verbatim = is_verbatim,
                               .on_omission = log_once},
                              std::move(result));
}

std::string introduce(Engine& engine, const Request& request) {
  const ServerInfo info = engine.backend->describe(request);
  const json::View implementation(info.implementation);
  json::Object result;
  if (request.client->is_stateless()) {
    result.add("supportedVersions", supported_revisions());
  } else {
    result.add("protocolVersion", request.client->traits().revision).add("serverInfo", implementation);
  }
  result.add("capabilities", json::Object().add_members(json::View(info.capabilities)))
      .add_if(!info.instructions.empty(), "instructions", info.instructions);
  return deliver(engine, request, result.take(), implementation);
}

/// The requests that the gateway answers itself, whatever it offers.
std::optional<std::string> answer_locally(Engine& engine, const Request& request, Channel& channel) {
  const std::string& method = request.method;
  Client& client = *request.client;
  require_method_of_era(client, method);
  if (method == "initialize" || method == "server/discover") return introduce(engine, request);
  if (method == "subscriptions/listen")
    return deliver(engine, request, serve_listen(engine, request, channel), json::View(own_implementation()));

  if (method == "logging/setLevel") {
    client.set_log_level(required_severity(request.params["level"]));
  } else if (method == "resources/subscribe") {
    subscribe(engine, request, client.queue(), request.required_text("uri"));
  } else if (method == "resources/unsubscribe") {
    unsubscribe(engine, request.client, client.queue(), request.required_text("uri"));
  } else if (method != "ping") {
    return std::nullopt;
  }
  return "{}";
}

/// Returns the result. Throws an error that is fit for the client.
std::string answer_request(Engine& engine, Request& request, Channel& channel) {
  const Client& client = *request.client;
  Backend::RelayOptions relaying;
  try {
    if (request.method.ends_with("/list")) engine.hosts.refresh();
    request.host = engine.hosts.of(client.principal().profile);
    if (const json::View level = request.meta[mcp::meta::log_level]) required_severity(level);
    if (auto result = answer_locally(engine, request, channel)) return std::move(*result);

    relaying = engine.backend->relay_options_for(request);
    RequestPeer peer(request, channel);
    std::string result = engine.rounds.answer(request, relaying, peer);
    return deliver(engine, request, std::move(result), json::View(relaying.implementation), relaying.is_verbatim());
  } catch (Error& error) {
    throw outgoing::error_for(client, request.method, relaying.is_verbatim(), std::move(error));
  } catch (const std::exception& error) {
    throw Error(Status::internal, error.what());
  }
}

int status_for(const Client& client, const Error& error) {
  const bool has_status = error.http_status >= http_status::bad_request &&
                          (error.status == Status::remote || error.status == Status::rejected);
  // To a client with a session, 404 would mean that it is gone.
  if (!client.is_stateless())
    return has_status && error.http_status != http_status::not_found ? error.http_status : http_status::ok;
  if (has_status) return error.http_status;
  if (mcp::is_unknown_method(error)) return http_status::not_found;
  return mcp::code_of(error) == mcp::code::missing_capability ? http_status::bad_request : http_status::ok;
}

}  // namespace

Reply dispatch(Engine& engine, Request& request, Channel& channel) {
  Client& client = *request.client;
  const Client::Activity activity(client);
  const CancelLink to_client(client.ended(), request.cancellation);
  const Clock::time_point began = engine.request_stats.begin();
  Reply reply;
  RequestStats::Outcome outcome = RequestStats::Outcome::ok;
  try {
    const std::string result = answer_request(engine, request, channel);
    reply.text = mcp::result_text(request.id, json::View(result));
  } catch (const Error& error) {
    reply = {error_response(request.id, error), status_for(client, error)};
    outcome = RequestStats::Outcome::error;
  }
  if (request.cancellation.cancelled()) {
    outcome = RequestStats::Outcome::cancelled;
    if (!client.ended().cancelled()) reply = {};
  }
  engine.request_stats.end(request.method, outcome, began);
  return reply;
}

void roots_changed(Engine& engine, const std::shared_ptr<Client>& client) {
  try {
    engine.hosts.of(client->principal().profile)->roots_changed(options_for(client, client->ended()));
  } catch (const Error& error) {
    engine.hosts.log(LogLevel::warning, "a change of roots was not passed on: " + explained(error));
  }
}

}  // namespace tenon::gateway
