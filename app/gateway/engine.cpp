#include "gateway/engine.hpp"

#include <algorithm>

#include "gateway/agents.hpp"
#include "gateway/backends/merged_backend.hpp"
#include "gateway/backends/passthrough_backend.hpp"
#include "gateway/outgoing/outgoing.hpp"
#include "gateway/sessions/client_message.hpp"
#include "gateway/sessions/subscriptions.hpp"

namespace tenon::gateway {
namespace {

/// Makes a result valid for the client. Every result that a server may have had a part in goes through here.
std::string deliver(Engine& engine, const Request& request, std::string result, json::View implementation,
                    bool is_verbatim = false) {
  const auto log_once = [&engine, &request](const outgoing::Omission& omission) {
    const std::string line = request.method + ": " + quotable(omission.item) + ": " + quotable(omission.cause);
    if (engine.omissions.is_new(line)) engine.hosts.log(LogLevel::warning, line);
  };
  return outgoing::result_for({.revision = request.client->traits().revision,
                               .method = request.method,
                               .request_params = request.params,
                               .implementation = implementation,
                               .passthrough = engine.resource_uris.passthrough(),
                               .is_verbatim = is_verbatim,
                               .needs_plain_names = request.client->agent().may_use_anthropic,
                               .on_omission = log_once},
                              std::move(result));
}

std::string describe_gateway(Engine& engine, const Request& request) {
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

/// Answers the requests that the gateway handles itself, whatever its Backend. Returns nothing for the others.
std::optional<std::string> answer_locally(Engine& engine, const Request& request, Channel& channel) {
  const std::string& method = request.method;
  Client& client = *request.client;
  require_method_of_era(client, method);
  if (method == "initialize" || method == "server/discover") return describe_gateway(engine, request);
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

Clock::time_point RequestStats::begin() {
  in_flight_.fetch_add(1, std::memory_order_relaxed);
  return Clock::now();
}

void RequestStats::end(std::string_view method, Outcome outcome, Clock::time_point began) {
  in_flight_.fetch_sub(1, std::memory_order_relaxed);
  const auto row = static_cast<size_t>(std::find(methods.begin(), methods.end() - 1, method) - methods.begin());
  requests_[row][static_cast<size_t>(outcome)].fetch_add(1, std::memory_order_relaxed);
  if (method == "subscriptions/listen") return;  // it lasts as long as the client likes

  const auto took = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - began);
  const auto& bounds = Stats::latency_bounds;
  const auto* bound = std::lower_bound(bounds.begin(), bounds.end(), std::chrono::duration<double>(took).count());
  latencies_[static_cast<size_t>(bound - bounds.begin())].fetch_add(1, std::memory_order_relaxed);
  microseconds_.fetch_add(static_cast<uint64_t>(took.count()), std::memory_order_relaxed);
}

Stats RequestStats::read() const {
  Stats stats;
  for (size_t row = 0; row < methods.size(); ++row) {
    for (size_t column = 0; column < outcomes.size(); ++column) {
      if (const uint64_t count = requests_[row][column])
        stats.requests.push_back({methods[row], outcomes[column], count});
    }
  }
  std::copy(latencies_.begin(), latencies_.end(), stats.latency_counts.begin());
  stats.latency_seconds = static_cast<double>(microseconds_) / std::micro::den;
  stats.in_flight = in_flight_;
  return stats;
}

Engine::Engine(const Options& options)
    : resource_uris(options.passthrough),
      clients(options),
      hosts(options, {.changed = std::bind_front(&Engine::announce, this),
                      .reloaded = std::bind_front(&Engine::reloaded, this)}),
      backend(make_backend(options)),
      rounds(hosts, *backend) {}

std::unique_ptr<Backend> Engine::make_backend(const Options& options) {
  if (!options.passthrough.empty()) return std::make_unique<PassthroughBackend>(options.passthrough);
  return std::make_unique<MergedBackend>(options.mode, hosts, std::bind_front(&Engine::announce, this));
}

void Engine::announce(const std::string& profile, const Change& change) const {
  if (!change.server.empty() && !resource_uris.covers(change.server)) return;
  const std::string uri = resource_uris.public_uri(change.server, change.uri);
  for (const auto& client : clients.all()) {
    if (client->principal().profile != profile || (!change.client.empty() && change.client != client->id())) continue;
    for (const auto& queue : client->queues()) queue->announce(change.what, uri);
  }
}

void Engine::reloaded(const std::string& profile) {
  backend->reloaded(profile);
  for (const auto list : {Change::What::tools, Change::What::prompts, Change::What::resources})
    announce(profile, {.what = list});
  has_reloaded = true;
}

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
    engine.hosts.log(LogLevel::warning, "a change of roots was not passed on: " + message_with_hint(error));
  }
}

}  // namespace tenon::gateway
