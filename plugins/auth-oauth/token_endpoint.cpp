#include "token_endpoint.hpp"

#include <fmt/core.h>

#include <tenon/base64.hpp>
#include <tenon/sdk/http_response.hpp>

#include "addresses.hpp"
#include "dpop.hpp"
#include "loose_json.hpp"
#include "refusals.hpp"

namespace tenon::oauth {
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

std::string basic_credentials(const std::string& id, const std::string& secret) {
  return to_base64(percent_encoded(id) + ':' + percent_encoded(secret));
}

/// RFC 7523. The audience is the issuer, which no other server can claim as it could a token endpoint.
std::string client_assertion(const Settings& settings, const Client& client) {
  const int64_t now = now_ms() / 1000;
  json::Object header;
  header.add("typ", "JWT").add_if(!settings.key_id.empty(), "kid", settings.key_id);
  json::Object claims;
  claims.add("iss", client.id).add("sub", client.id).add("aud", client.authority.issuer);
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
    if (!refuses_the_client(reply)) return reply;
    if (!first_refusal) first_refusal = std::move(reply);
  }
  return std::move(first_refusal).value_or(Reply());
}

Reply request_token(const Context& context, const Terms& terms, Form form, Call call) {
  form.set("resource", terms.resource).set_each(context.settings.token_params);
  return post_as_client(context, terms.client, terms.client.authority.token_endpoint, form, call, terms.dpop_key);
}

bool has_token(const Reply& reply) { return reply.ok() && !reply["access_token"].text().empty(); }

Grant read_grant(const Context& context, const Terms& terms, const Reply& reply) {
  Grant grant{terms, reply["access_token"].text(), reply["refresh_token"].text(),
              equal_ignoring_case(reply["token_type"].text(), "DPoP") && !terms.dpop_key.empty(), now_ms()};
  if (!has_token(reply)) throw token_refusal(context, terms.client, reply);
  grant.terms.client.auth_method = reply.auth_method;
  if (!is_header_value(grant.access_token)) {
    throw context.sign_in_needed(terms.client.authority.issuer + " issued a token that holds a control character");
  }
  if (const int64_t lifetime = lifetime_ms(reply["expires_in"]); lifetime > 0)
    grant.expires_at = grant.issued_at + lifetime;
  return grant;
}

Error token_refusal(const Context& context, const Client& client, const Reply& reply) {
  const std::string where = Url::parse(client.authority.token_endpoint).display();
  std::string cause = fmt::format("the token endpoint {} gave no token: {}", where, reply.summary());
  if (reply.status >= 500 || reply.status == 429) return {Status::unavailable, std::move(cause), "Try again later."};
  return {Status::auth_required, std::move(cause), hint_for_refusal(context, client, reply)};
}

void revoke(const Context& context, const Grant& grant, Call call) {
  const Client& client = grant.terms.client;
  const auto warn = [&](const std::string& why) {
    context.endpoint.log(LogLevel::warning, "could not revoke the token, so it stays valid until it expires: " + why);
  };
  if (client.authority.revocation_endpoint.empty())
    return warn(client.authority.issuer + " has no revocation endpoint");
  // The configured secret or key is now another issuer's.
  const std::string& issuer = context.settings.issuer;
  if (!client.is_dynamic && client.auth_method != "none" && !issuer.empty() &&
      !is_same_issuer(issuer, client.authority.issuer)) {
    return warn("it is from " + client.authority.issuer + ", and `auth.issuer` has changed");
  }
  const CallScope soon(call, std::chrono::seconds(10));
  std::string failure;
  try {
    for (const auto& [kind, token] :
         Pairs{{"refresh_token", grant.refresh_token}, {"access_token", grant.access_token}}) {
      if (token.empty()) continue;
      const Reply reply = post_as_client(context, client, client.authority.revocation_endpoint,
                                         {{"token", token}, {"token_type_hint", kind}}, soon);
      if (!reply.ok()) failure = reply.summary();
    }
  } catch (const Error& error) {
    failure = error.message;
  }
  if (!failure.empty()) warn(failure);
}

}  // namespace tenon::oauth
