#include "machine_grants.hpp"

#include "discovery.hpp"
#include "token_endpoint.hpp"

namespace tenon::oauth {
namespace {

/// Has the company's identity provider exchange an ID token for a grant that the server's authority accepts.
std::string identity_assertion(const Context& context, const Terms& terms, Call call) {
  const Settings& settings = context.settings;
  Client client;
  client.authority.token_endpoint = settings.idp_token_endpoint;
  client.id = settings.idp_client_id;
  client.secret = settings.idp_client_secret;
  client.auth_method = client.secret.empty() ? "none" : "client_secret_post";
  if (settings.idp_token_endpoint.empty())
    client.authority = discover_issuer(context, settings.idp_issuer, call).authority;

  const std::string id_jag = "urn:ietf:params:oauth:token-type:id-jag";
  const Form form{{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                  {"requested_token_type", id_jag},
                  {"subject_token_type", "urn:ietf:params:oauth:token-type:id_token"},
                  {"subject_token", context.concealed(settings.idp_id_token.read())},
                  {"audience", terms.client.authority.issuer},
                  {"resource", terms.resource},
                  {"scope", terms.scopes.text()}};
  const Reply reply = post_as_client(context, client, client.authority.token_endpoint, form, call);
  if (!reply.ok() || !reply["access_token"].is_string()) {
    Error error = token_refusal(context, client, reply);
    if (error.status == Status::auth_required)
      error.hint = "Check the `idp_` settings, and that the ID token is current.";
    throw Error(std::move(error));
  }
  if (!reply["issued_token_type"].is(id_jag)) {
    throw Error(Status::auth_required,
                "the identity provider issued something other than an ID-JAG, so it was not passed on",
                "Ask its administrator whether it supports enterprise-managed authorization.");
  }
  return reply["access_token"].text();
}

}  // namespace

Grant obtain_machine_grant(const Context& context, const Terms& terms, Call call) {
  const Settings& settings = context.settings;
  Form form{{"grant_type", "client_credentials"}, {"scope", terms.scopes.text()}, {"audience", settings.audience}};
  if (settings.grant != GrantType::client_credentials) {
    form.set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
    form.set("assertion", settings.grant == GrantType::enterprise ? identity_assertion(context, terms, call)
                                                                  : context.concealed(settings.assertion.read()));
  }
  return read_grant(context, terms, request_token(context, terms, std::move(form), call));
}

}  // namespace tenon::oauth
