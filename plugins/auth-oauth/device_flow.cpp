#include "device_flow.hpp"

#include "addresses.hpp"
#include "person.hpp"
#include "registration.hpp"
#include "token_endpoint.hpp"

namespace tenon::oauth {
namespace {

Grant poll_for_grant(const Context& context, const Terms& terms, const Reply& offer, Call call) {
  constexpr std::chrono::seconds step(5);
  std::chrono::seconds interval(std::clamp<int64_t>(offer["interval"].integer().value_or(step.count()), 1, 60));
  const Form form{{"grant_type", device_grant_type}, {"device_code", offer["device_code"].text()}};
  for (;;) {
    call.sleep(interval);
    try {
      const Reply reply = request_token(context, terms, form, call);
      if (reply.error() == "slow_down") {
        interval += step;
      } else if (reply.error() != "authorization_pending") {
        return read_grant(context, terms, reply);
      }
    } catch (const Error& error) {
      if (error.status != Status::unavailable) throw;
      context.endpoint.log(LogLevel::info, error.message);
      interval *= 2;
    }
  }
}

}  // namespace

Grant sign_in_with_device(const Context& context, const Discovery& found, const Scopes& scopes, Call call) {
  const std::string url = found.endpoint("device_authorization_endpoint");
  if (url.empty()) {
    throw Error(Status::auth_required, found.authority.issuer + " does not offer the device flow",
                "Sign in with a browser on any machine, and paste the address that it ends on.");
  }
  Terms terms;
  context.update(call, [&](Record& record) { terms = settle_terms(context, record, found, scopes, {}, call); });
  Form form{{"scope", found.with_offline_access(scopes).text()},
            {"resource", terms.resource},
            {"audience", context.settings.audience}};
  const Reply offer =
      post_as_client(context, terms.client, url, form.set_each(context.settings.authorization_params), call);
  if (!offer.ok() || !offer["device_code"].is_string() || !offer["user_code"].is_string()) {
    if (offer.error() == "invalid_client") {
      context.update(call, [&](Record& record) { forget_registration(record, terms.client); });
    }
    throw Error(Status::auth_required, found.authority.issuer + " gave no device code: " + offer.summary(),
                "Check that the provider allows this client the device flow.");
  }
  // Google calls it `verification_url`.
  const std::string plain = offer["verification_uri"].text(offer["verification_url"].text());
  const std::string page = safe_url(offer["verification_uri_complete"].text(plain), "`verification_uri`").text();

  const PersonWait wait(call);
  try {
    send_person_to(context, page, offer["user_code"].text(), wait.call());
    return poll_for_grant(context, terms, offer, wait.call());
  } catch (const Error&) {
    if (wait.expired()) throw PersonWait::too_late(context);
    throw;
  }
}

}  // namespace tenon::oauth
