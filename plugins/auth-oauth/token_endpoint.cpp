#include "token_endpoint.hpp"

#include <Poco/String.h>
#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <tenon/base64.hpp>
#include <tenon/sdk/http_response.hpp>

#include "addresses.hpp"
#include "dpop.hpp"
#include "loose_json.hpp"

namespace tenon::oauth {
namespace {

bool mentions(const std::string& text, std::initializer_list<std::string_view> words) {
  const std::string lower = Poco::toLower(text);
  return std::ranges::any_of(words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

std::string words_of(const Reply& reply) {
  return reply.is_json ? reply.error() + ' ' + reply.description() : reply.body;
}

bool blames_settings(const Reply& reply) {
  return mentions(reply.error(), {"invalid_target", "invalid_scope", "dpop"});
}

bool is_temporary_refusal(const Reply& reply) {
  const int status = reply.status;
  if (status >= 500 || status == 408 || status == 425 || status == 429) return true;
  // A page comes from a firewall or a captive portal, which knows nothing of the token.
  if (Poco::trimLeft(reply.body).starts_with('<')) return true;
  if (mentions(reply.error(), {"temporar", "unavailable", "server_error", "internal", "fatal_error", "timeout",
                               "slow_down", "too_many"})) {
    return true;
  }
  const std::string words = words_of(reply);
  if (mentions(words, {"ratelimit", "rate_limit", "rate-limit", "rate limit", "too many requests"})) return true;
  if (status == 400 || status == 401 || status == 422 || (reply.ok() && !reply.error().empty())) return false;
  // Any other answer may be a proxy's, so it is final only if it names a credential or a setting.
  return !blames_settings(reply) &&
         !mentions(words, {"refresh", "grant", "client", "expired", "revoked", "invalid_token"});
}

}  // namespace

bool refuses_the_client(const Reply& reply) {
  if (reply.status >= 500 || reply.error() == "invalid_grant") return false;
  // Atlassian says `unauthorized_client` of a dead refresh token.
  if (mentions(reply.error(), {"client"})) return !mentions(reply.description(), {"refresh"});
  return !reply.ok() && mentions(reply.description(), {"client_id", "client id", "client_secret", "client secret"});
}

RefreshRefusal classify_refresh_refusal(const Reply& reply, const Client& client) {
  if (is_temporary_refusal(reply)) return RefreshRefusal::temporary;
  if (blames_settings(reply)) return RefreshRefusal::settings;
  if (refuses_the_client(reply)) return client.is_dynamic ? RefreshRefusal::dead_client : RefreshRefusal::settings;
  const bool blames_token = mentions(words_of(reply), {"grant", "token"});
  return blames_token ? RefreshRefusal::dead_token : RefreshRefusal::dead_client;
}

namespace {

/// HTTP Basic with `client_id` in the form too. The Python SDK's provider needs that, and Notion refuses it.
constexpr std::string_view basic_with_form_id = "client_secret_basic+client_id";

/// The client's own way to authenticate, and then those to try if the provider does not recognise it.
std::vector<std::string> auth_methods_of(const Settings& settings, const Client& client) {
  std::vector<std::string> methods{client.auth_method};
  if (client.auth_method == "client_secret_basic") methods.emplace_back(basic_with_form_id);
  if (client.auth_method.starts_with("client_secret_basic") && settings.token_endpoint_auth_method.empty())
    methods.emplace_back("client_secret_post");
  return methods;
}

/// Whether the provider may have looked for the client's secret in another place. Few say so in the standard's words.
bool is_worth_another_method(const Reply& reply) {
  // These speak of the grant, so the provider knew the client.
  if (mentions(words_of(reply), {"invalid_grant", "authorization_pending", "slow_down"})) return false;
  if (reply.status == 401 || refuses_the_client(reply)) return true;
  return (reply.status == 400 || reply.status == 422) && mentions(reply.body, {"client"});
}

std::string basic_credentials(const std::string& id, const std::string& secret) {
  return to_base64(percent_encoded(id) + ':' + percent_encoded(secret));
}

/// RFC 7523. The audience is the issuer, which no other server can claim as it could a token endpoint.
std::string client_assertion(const Settings& settings, const Client& client) {
  const int64_t now = now_ms() / 1000;
  json::Object header;
  header.add("typ", "JWT").add_if(!settings.key_id.empty(), "kid", settings.key_id);
  json::Object claims;
  claims.add("iss", client.id).add("sub", client.id).add("aud", client.auth_server.issuer);
  claims.add("jti", random_token()).add("iat", now).add("exp", now + 300);
  return SigningKey::from_pem(settings.private_key.read(), settings.signing_algorithm)
      .sign(header.view(), claims.view());
}

void authenticate(const Context& context, const Client& client, const std::string& method, Form& form, Pairs& headers) {
  const Settings& settings = context.settings;
  const bool is_configured = !client.is_dynamic && client.secret.empty() && client.id == settings.client_id;
  const std::string& secret = is_configured ? settings.client_secret : client.secret;
  context.concealed(percent_encoded(secret));
  if (method.starts_with("client_secret_basic"))
    headers.emplace_back("Authorization", "Basic " + context.concealed(basic_credentials(client.id, secret)));
  if (method != "client_secret_basic") form.set("client_id", client.id);
  if (method == "client_secret_post") form.set("client_secret", secret);
  if (method == "private_key_jwt") {
    form.set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    form.set("client_assertion", context.concealed(client_assertion(settings, client)));
  }
}

int64_t lifetime_ms(json::View expires_in) {
  constexpr double ten_years = 3.2e8;
  return static_cast<int64_t>(std::clamp(loose_number(expires_in).value_or(0), 0.0, ten_years) * 1000);
}

std::string hint_for_refusal(const Context& context, const Client& client, const Reply& reply) {
  const std::string error = reply.error();
  if (error == "invalid_target")
    return "Set `auth.resource` to what the provider expects, or to false to leave it out.";
  if (error == "invalid_scope") return "Set `auth.scopes` to scopes that this client may have.";
  if (error == "invalid_dpop_proof")
    return "Check this machine's clock. If the provider needs DPoP, set `auth.dpop: true`.";
  if (refuses_the_client(reply) && !client.is_dynamic) {
    return "Check `auth.client_id`, its secret or key, and that the provider allows it this grant.";
  }
  return context.settings.needs_person() ? context.login_hint() : "Check the credentials in the server's `auth`.";
}

}  // namespace

Reply post_as_client(const Context& context, const Client& client, const std::string& url, const Form& form, Call call,
                     const std::string& dpop_key) {
  const auto post = [&](const std::string& method, const std::string& nonce) {
    Form fields = form;
    Pairs headers{{"Content-Type", "application/x-www-form-urlencoded"}};
    authenticate(context, client, method, fields, headers);
    if (!dpop_key.empty())
      headers.emplace_back("DPoP", dpop_proof(SigningKey::from_pem(dpop_key), "POST", url, nonce, {}));
    Reply reply = context.fetch({"POST", url, std::move(headers), fields.encoded()}, call);
    for (const char* name : {"access_token", "refresh_token", "id_token", "device_code"}) {
      context.concealed(reply[name].text());
    }
    reply.auth_method = method;
    return reply;
  };
  std::optional<Reply> first_refusal;
  for (const std::string& method : auth_methods_of(context.settings, client)) {
    Reply reply = post(method, {});
    if (reply.error() == "use_dpop_nonce" && !reply.dpop_nonce.empty()) reply = post(method, reply.dpop_nonce);
    if (!is_worth_another_method(reply)) return reply;
    if (!first_refusal) first_refusal = std::move(reply);
  }
  return std::move(first_refusal).value_or(Reply());
}

Reply request_token(const Context& context, const GrantParams& params, Form form, Call call) {
  form.set("resource", params.resource).set_each(context.settings.token_params);
  return post_as_client(context, params.client, params.client.auth_server.token_endpoint, form, call, params.dpop_key);
}

bool has_token(const Reply& reply) { return reply.ok() && !reply["access_token"].text().empty(); }

Grant read_grant(const Context& context, const GrantParams& params, const Reply& reply) {
  Grant grant{params, reply["access_token"].text(), reply["refresh_token"].text(),
              equal_ignoring_case(reply["token_type"].text(), "DPoP") && !params.dpop_key.empty(), now_ms()};
  if (!has_token(reply)) throw token_refusal(context, params.client, reply);
  grant.params.client.auth_method = reply.auth_method;
  if (!is_header_value(grant.access_token)) {
    throw context.sign_in_needed(params.client.auth_server.issuer + " issued a token that holds a control character");
  }
  if (const int64_t lifetime = lifetime_ms(reply["expires_in"]); lifetime > 0)
    grant.expires_at = grant.issued_at + lifetime;
  return grant;
}

Error token_refusal(const Context& context, const Client& client, const Reply& reply) {
  const std::string where = Url::parse(client.auth_server.token_endpoint).display();
  std::string cause = fmt::format("the token endpoint {} gave no token: {}", where, reply.summary());
  if (reply.status >= 500 || reply.status == 429) return {Status::unavailable, std::move(cause), "Try again later."};
  return {Status::auth_required, std::move(cause), hint_for_refusal(context, client, reply)};
}

void revoke(const Context& context, const Grant& grant, Call call) {
  const Client& client = grant.params.client;
  const auto warn = [&](const std::string& why) {
    context.endpoint.log(LogLevel::warning, "could not revoke the token, so it stays valid until it expires: " + why);
  };
  if (client.auth_server.revocation_endpoint.empty())
    return warn(client.auth_server.issuer + " has no revocation endpoint");
  // The configured secret or key is now another issuer's.
  const std::string& issuer = context.settings.issuer;
  if (!client.is_dynamic && client.auth_method != "none" && !issuer.empty() &&
      !is_same_issuer(issuer, client.auth_server.issuer)) {
    return warn("it is from " + client.auth_server.issuer + ", and `auth.issuer` has changed");
  }
  const CallScope soon(call, std::chrono::seconds(10));
  std::string failure;
  try {
    for (const auto& [kind, token] :
         Pairs{{"refresh_token", grant.refresh_token}, {"access_token", grant.access_token}}) {
      if (token.empty()) continue;
      const Reply reply = post_as_client(context, client, client.auth_server.revocation_endpoint,
                                         {{"token", token}, {"token_type_hint", kind}}, soon);
      if (!reply.ok()) failure = reply.summary();
    }
  } catch (const Error& error) {
    failure = error.message;
  }
  if (!failure.empty()) warn(failure);
}

}  // namespace tenon::oauth
