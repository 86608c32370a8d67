#include "registration.hpp"

#include <fmt/core.h>

#include <tenon/sdk/http_response.hpp>

#include "addresses.hpp"
#include "device_flow.hpp"
#include "jose.hpp"
#include "loose_json.hpp"

namespace tenon::oauth {
namespace {

constexpr std::string_view methods_key = "token_endpoint_auth_methods_supported";

std::string auth_method_for(const Settings& settings, const Discovery& discovery, bool has_secret) {
  if (!settings.token_endpoint_auth_method.empty()) return settings.token_endpoint_auth_method;
  if (settings.private_key.is_given()) return "private_key_jwt";
  if (!has_secret) return "none";
  for (const char* method : {"client_secret_basic", "client_secret_post", "none"}) {
    if (discovery.lists(methods_key, method)) return method;
  }
  return "client_secret_basic";
}

/// The form is preferred to HTTP Basic, on whose details providers differ.
std::string method_to_register(const Settings& settings, const Discovery& discovery) {
  const bool needs_secret = !loose_texts(discovery[methods_key]).empty() && !discovery.lists(methods_key, "none");
  const bool is_free_to_choose = settings.token_endpoint_auth_method.empty() && !settings.private_key.is_given();
  if (is_free_to_choose && needs_secret && discovery.lists(methods_key, "client_secret_post"))
    return "client_secret_post";
  return auth_method_for(settings, discovery, needs_secret);
}

/// The provider has the last word. One that gives a secret and names no method means the one that was asked for.
std::string registered_method(const Settings& settings, const Discovery& discovery, const Reply& reply,
                              const std::string& asked) {
  if (reply["client_secret"].text().empty()) return "none";
  std::string stated = reply["token_endpoint_auth_method"].text();
  if (stated == "none" || stated == "client_secret_basic" || stated == "client_secret_post") return stated;
  return asked != "none" ? asked : auth_method_for(settings, discovery, true);
}

std::string how_to_preregister(const Settings& settings, const std::string& redirect_uri) {
  std::string hint = "Register an application with the provider, and set `auth.client_id` (and `auth.client_secret`).";
  if (redirect_uri.empty()) return hint;
  hint += " Give it the callback address " + redirect_uri;
  if (settings.callback_port != 0 || redirect_uri != settings.redirect_uri(Url::parse(redirect_uri).port))
    return hint + '.';
  return hint + fmt::format(" and set `auth.callback_port: {}`.", Url::parse(redirect_uri).port);
}

Reply ask_to_register(const Context& context, const Discovery& discovery, const std::string& method,
                      const std::string& redirect_uri, const Scopes& scopes, Call call) {
  const bool by_code = !redirect_uri.empty();
  json::Array grants;
  grants.add(by_code ? "authorization_code" : device_grant_type);
  if (loose_texts(discovery["grant_types_supported"]).empty() ||
      discovery.lists("grant_types_supported", "refresh_token"))
    grants.add("refresh_token");
  json::Object body;
  body.add("client_name", "Tenon")
      .add("application_type", !by_code || redirect_uri.starts_with("http:") ? "native" : "web")
      .add("grant_types", grants)
      .add("response_types", by_code ? json::Array().add("code") : json::Array())
      .add("redirect_uris", by_code ? json::Array().add(redirect_uri) : json::Array())
      .add("token_endpoint_auth_method", method)
      .add_if(!scopes.empty(), "scope", scopes.text());
  return context.fetch(
      {"POST", discovery.endpoint("registration_endpoint"), {{"Content-Type", "application/json"}}, body.raw()}, call);
}

Client register_client(const Context& context, const Discovery& discovery, const Scopes& scopes,
                       const std::string& redirect_uri, Call call) {
  const Settings& settings = context.settings;
  if (discovery.endpoint("registration_endpoint").empty()) {
    throw Error(Status::auth_required, discovery.auth_server.issuer + " does not let clients register themselves",
                how_to_preregister(settings, redirect_uri));
  }
  std::string method = method_to_register(settings, discovery);
  Reply reply = ask_to_register(context, discovery, method, redirect_uri, discovery.with_offline_access(scopes), call);
  const auto is_invalid = [&] { return reply.status == 400 || reply.status == 422; };
  // Some servers allow only the scopes that a client registered, and others refuse to register a resource's scopes.
  if (is_invalid() && !scopes.empty()) reply = ask_to_register(context, discovery, method, redirect_uri, {}, call);
  // One that lists no methods may take no public clients.
  if (is_invalid() && loose_texts(discovery[methods_key]).empty() && settings.token_endpoint_auth_method.empty()) {
    method = "client_secret_post";
    reply = ask_to_register(context, discovery, method, redirect_uri, discovery.with_offline_access(scopes), call);
  }

  Client client;
  client.auth_server = discovery.auth_server;
  client.id = loose_text(reply["client_id"]);
  client.secret = context.concealed(reply["client_secret"].text());
  if (!reply.ok() || client.id.empty()) {
    const bool is_plain_refusal = !reply.ok() && reply.error().empty() && reply.description().empty();
    throw Error(
        Status::auth_required,
        fmt::format("client registration at {} failed: {}{}", discovery.auth_server.issuer, reply.summary(),
                    is_plain_refusal ? sdk::detail::gist(reply.body) : ""),
        "The provider may admit only clients that have its approval. " + how_to_preregister(settings, redirect_uri));
  }
  client.auth_method = registered_method(settings, discovery, reply, method);
  client.is_dynamic = true;
  constexpr double latest_expiry = 1e15;
  client.expires_at = static_cast<int64_t>(
                          std::clamp(loose_number(reply["client_secret_expires_at"]).value_or(0), 0.0, latest_expiry)) *
                      1000;
  client.redirect_uri = redirect_uri;
  // Registering again would not get what was withheld this time.
  if (const Scopes allowed(reply["scope"].text()); !allowed.empty()) client.allowed_scopes = allowed.with(scopes);
  return client;
}

void check_binding(const Context& context, const Record& record, const Discovery& discovery, const std::string& id) {
  if (!record.client || record.client->id != id || !context.settings.issuer.empty()) return;
  const std::string& former = record.client->auth_server.issuer;
  if (is_same_issuer(former, discovery.auth_server.issuer)) return;
  throw Error(Status::auth_required,
              fmt::format("the configured client belongs to the issuer {}, but the server now names {}", former,
                          sdk::one_line(discovery.auth_server.issuer)),
              "Its credentials were not sent. If they are meant for the new issuer, set `auth.issuer` to it.");
}

struct ChosenClient {
  Client client;
  bool is_reused = false;  ///< Tenon registered it earlier.
};

ChosenClient choose_client(const Context& context, const Record& record, const Discovery& discovery,
                           const Scopes& scopes, const std::string& redirect_uri, Call call) {
  const Settings& settings = context.settings;
  Client client;
  client.auth_server = discovery.auth_server;
  client.id = settings.client_id;
  client.auth_method = auth_method_for(settings, discovery, !settings.client_secret.empty());
  if (!client.id.empty() || (!settings.needs_person() && settings.client_metadata_url.empty())) {
    check_binding(context, record, discovery, client.id);
    return {std::move(client)};
  }
  if (!settings.client_metadata_url.empty() && (discovery["client_id_metadata_document_supported"].flag() ||
                                                !settings.needs_person() || settings.private_key.is_given())) {
    client.id = settings.client_metadata_url;
    // The document is good at any issuer, but whoever is sent a workload's assertion can use it.
    if (settings.grant == GrantType::jwt_bearer) check_binding(context, record, discovery, client.id);
    return {std::move(client)};
  }
  std::optional<Client> known = registered_client(record, discovery, scopes);
  if (!known || known->redirect_uri != redirect_uri)
    return {register_client(context, discovery, scopes, redirect_uri, call)};
  known->auth_server = discovery.auth_server;
  return {std::move(*known), true};
}

}  // namespace

std::optional<Client> registered_client(const Record& record, const Discovery& discovery, const Scopes& scopes) {
  if (!record.client) return std::nullopt;
  const Client& client = *record.client;
  const bool fits = client.is_dynamic && client.auth_server.issuer == discovery.auth_server.issuer &&
                    client.auth_server.token_endpoint == discovery.auth_server.token_endpoint &&
                    (client.expires_at == 0 || now_ms() < client.expires_at) &&
                    (client.allowed_scopes.empty() || client.allowed_scopes.covers(scopes));
  return fits ? record.client : std::nullopt;
}

GrantParams prepare_grant_params(const Context& context, Record& record, const Discovery& discovery,
                                 const Scopes& scopes, const std::string& redirect_uri, Call call) {
  ChosenClient chosen = choose_client(context, record, discovery, scopes, redirect_uri, call);
  record.client = chosen.is_reused ? std::nullopt : std::optional(chosen.client);
  return {std::move(chosen.client), discovery.resource, scopes,
          discovery.uses_dpop ? SigningKey::generate().pem() : ""};
}

void forget_registration(Record& record, const Client& client) {
  if (!client.is_dynamic) return;
  if (record.client && record.client->id == client.id) record.client.reset();
  if (record.pending && record.pending->params.client.id == client.id) record.pending.reset();
}

}  // namespace tenon::oauth
