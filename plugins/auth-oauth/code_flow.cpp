#include "code_flow.hpp"

#include <Poco/String.h>
#include <fmt/core.h>

#include <tenon/base64.hpp>
#include <tenon/sdk/http_response.hpp>

#include "callback.hpp"
#include "jose.hpp"
#include "loose_json.hpp"
#include "person.hpp"
#include "registration.hpp"
#include "token_endpoint.hpp"

namespace tenon::oauth {
namespace {

constexpr int64_t pending_lifetime_ms = int64_t{30} * 60 * 1000;

void check_code_flow_support(const Context& context, const Discovery& found) {
  const std::string& issuer = found.authority.issuer;
  if (found.endpoint("authorization_endpoint").empty()) {
    throw Error(Status::auth_required, issuer + " has no `authorization_endpoint`",
                "Set `auth.grant` to one that it supports.");
  }
  constexpr std::string_view key = "code_challenge_methods_supported";
  const bool is_silent = loose_texts(found[key]).empty();
  if (found.lists(key, "S256") || (is_silent && !context.settings.issuer.empty())) return;
  throw Error(Status::auth_required, issuer + " does not say that it supports PKCE with S256",
              !is_silent ? "Without it a sign-in is not safe. Ask the provider."
                         : "If you know that it does, vouch for it by setting `auth.issuer`.");
}

/// The port of the stored registration, or 0 if there is none or it is for another callback.
int registered_port(const Settings& settings, const Record& record, const Discovery& found, const Scopes& scopes) {
  const std::optional<Client> client = registered_client(record, found, scopes);
  const int port = client && !client->redirect_uri.empty() ? Url::parse(client->redirect_uri).port : 0;
  return port != 0 && client->redirect_uri == settings.redirect_uri(port) ? port : 0;
}

/// What a provider that does not know the scope `offline_access` needs in order to give a refresh token.
Pairs offline_parameters_of(const std::string& authorization_endpoint) {
  const std::string host = Url::parse(authorization_endpoint).host;
  if (host == "accounts.google.com") return {{"access_type", "offline"}, {"prompt", "consent"}};
  if (host == "www.dropbox.com") return {{"token_access_type", "offline"}};
  return {};
}

Pending authorization_request(const Context& context, const Discovery& found, Terms terms,
                              const std::string& redirect_uri, const std::string& state) {
  const std::string verifier = context.concealed(to_base64url(sha256(random_token())));
  const Scopes scopes = found.with_offline_access(terms.scopes);
  Form query{{"response_type", "code"},
             {"client_id", terms.client.id},
             {"redirect_uri", redirect_uri},
             {"state", state},
             {"code_challenge", to_base64url(sha256(verifier))},
             {"code_challenge_method", "S256"},
             {"scope", scopes.text()},
             {"resource", terms.resource},
             {"audience", context.settings.audience}};
  if (scopes.has("offline_access")) query.set("prompt", "consent");  // OpenID Connect ignores that scope otherwise
  if (!terms.dpop_key.empty()) query.set("dpop_jkt", SigningKey::from_pem(terms.dpop_key).thumbprint());
  const std::string endpoint = found.endpoint("authorization_endpoint");
  for (const auto& [name, value] : offline_parameters_of(endpoint)) {
    if (!Form::of_query(endpoint).has(name)) query.set(name, value);
  }
  query.set_each(context.settings.authorization_params);
  return {std::move(terms), query.appended_to(endpoint), redirect_uri, state, verifier, now_ms() + pending_lifetime_ms};
}

/// RFC 9207. It comes before anything else in the answer is believed, an error included.
void check_answering_issuer(const Authority& authority, const Form& answer) {
  if (answer.has("iss") ? answer.get("iss") == authority.issuer : !authority.sends_iss) return;
  const std::string named = answer.has("iss") ? "the issuer " + sdk::one_line(answer.get("iss")) : "no issuer (`iss`)";
  throw Error(Status::auth_required,
              fmt::format("the answer to the sign-in names {}, but {} was asked", named, authority.issuer),
              "It may come from another server, so it was not used. Tell the provider if this happens again.");
}

Grant redeem(const Context& context, const Pending& pending, const Form& answer, Call call) {
  const std::string code = context.concealed(answer.get("code"));
  check_answering_issuer(pending.terms.client.authority, answer);
  if (code.empty()) {
    const std::string error = answer.has("error") ? answer.get("error") : "the answer has no code";
    const std::string description = answer.get("error_description");
    Error refusal = context.sign_in_needed("the sign-in was refused: " +
                                           sdk::one_line(description.empty() ? error : error + ": " + description));
    if (error == "invalid_target") refusal.hint = "Set `auth.resource` to what the provider expects, or to false.";
    if (error == "invalid_scope") refusal.hint = "Set `auth.scopes` to scopes that this client may have.";
    throw Error(std::move(refusal));
  }
  const Reply reply = request_token(context, pending.terms,
                                    {{"grant_type", "authorization_code"},
                                     {"code", code},
                                     {"redirect_uri", pending.redirect_uri},
                                     {"code_verifier", context.concealed(pending.verifier)}},
                                    call);
  return read_grant(context, pending.terms, reply);
}

Form await_answer(const Context& context, Callback& callback, const Pending& pending, Call call) {
  const PersonWait wait(call);
  try {
    send_person_to(context, pending.url, {}, wait.call());
    return callback.await(wait.call());
  } catch (const Error&) {
    if (!wait.expired()) throw;
    throw PersonWait::too_late(context);
  }
}

}  // namespace

Grant sign_in_with_browser(const Context& context, const Discovery& found, const Scopes& scopes, Call call) {
  check_code_flow_support(context, found);
  Callback callback(context, registered_port(context.settings, context.load(call), found, scopes), call);
  Terms terms;
  context.update(call, [&](Record& record) {
    terms = settle_terms(context, record, found, scopes, callback.redirect_uri(), call);
  });
  const Pending pending =
      authorization_request(context, found, std::move(terms), callback.redirect_uri(), callback.state());
  return redeem(context, pending, await_answer(context, callback, pending, call), call);
}

std::string begin_pending_sign_in(const Context& context, const Discovery& found, const Scopes& scopes, Call call) {
  check_code_flow_support(context, found);
  const Settings& settings = context.settings;
  // A port that is set was registered with the provider, so it stays.
  const std::string hosts_own = settings.callback_port == 0 ? context.interaction.callback_url(call) : "";
  const auto callback_on = [&](int port) { return hosts_own.empty() ? settings.redirect_uri(port) : hosts_own; };
  const Vault::Lock lock = context.vault.lock(context.endpoint, call);
  Record record = context.load(call);
  if (const std::optional<Pending>& begun = record.pending) {
    const int port = settings.callback_port != 0 ? settings.callback_port : Url::parse(begun->redirect_uri).port;
    const bool leaves_time = begun->expires_at - now_ms() > pending_lifetime_ms / 3;
    if (leaves_time && begun->terms.client.authority.issuer == found.authority.issuer &&
        begun->terms.scopes.covers(scopes) && begun->redirect_uri == callback_on(port)) {
      return begun->url;
    }
  }
  const int port =
      settings.callback_port != 0 ? settings.callback_port : registered_port(settings, record, found, scopes);
  const std::string redirect_uri =
      port != 0 || !hosts_own.empty() ? callback_on(port) : Callback(context, 0, call).redirect_uri();
  Terms terms = settle_terms(context, record, found, scopes, redirect_uri, call);
  const Pending& pending =
      record.pending.emplace(authorization_request(context, found, std::move(terms), redirect_uri, random_token()));
  context.save(record, call);
  return pending.url;
}

Grant finish_pending_sign_in(const Context& context, const std::string& address, Call call) {
  const Form answer = Form::of_query(Poco::trim(address));
  context.concealed(answer.get("code"));
  const std::optional<Pending> pending = context.load(call).pending;
  if (!pending || now_ms() >= pending->expires_at) {
    throw context.sign_in_needed("no sign-in is waiting for a callback: none was begun, or it has expired");
  }
  if (answer.get("state") != pending->state) {
    throw Error(Status::auth_required, "that address is not from the sign-in that is waiting: its `state` differs",
                "Give the whole address that starts with " + pending->redirect_uri + ", in quotes.");
  }
  return redeem(context, *pending, answer, call);
}

}  // namespace tenon::oauth
