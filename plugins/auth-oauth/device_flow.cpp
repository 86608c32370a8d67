#include "device_flow.hpp"

#include "addresses.hpp"
#include "loose_json.hpp"
#include "person.hpp"
#include "registration.hpp"
#include "token_endpoint.hpp"

namespace tenon::oauth {
namespace {

Grant poll_for_grant(const Context& context, const Terms& terms, const Reply& offer, Call call) {
  constexpr std::chrono::seconds step(5);
  std::chrono::seconds interval = step;
  if (const std::optional<double> asked = loose_number(offer["interval"]))
    interval = std::chrono::seconds(static_cast<int64_t>(std::clamp(*asked, 1.0, 60.0)));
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
  const auto ask_for_offer = [&] {
    context.update(call, [&](Record& record) { terms = settle_terms(context, record, found, scopes, {}, call); });
    Form form{{"scope", found.with_offline_access(scopes).text()},
              {"resource", terms.resource},
              {"audience", context.settings.audience}};
    return post_as_client(context, terms.client, url, form.set_each(context.settings.authorization_params), call);
  };
  const bool was_registered = registered_client(context.load(call), found, scopes).has_value();
  Reply offer = ask_for_offer();
  if (was_registered && offer.status / 100 == 4) offer = ask_for_offer();  // as a new client
  const std::string user_code = loose_text(offer["user_code"]);
  if (!offer.ok() || !offer["device_code"].is_string() || user_code.empty()) {
    throw Error(Status::auth_required, found.authority.issuer + " gave no device code: " + offer.summary(),
                "Check that the provider allows this client the device flow.");
  }
  // Google calls it `verification_url`.
  const std::string plain = offer["verification_uri"].text(offer["verification_url"].text());
  const std::string page = safe_url(offer["verification_uri_complete"].text(plain), "`verification_uri`").text();

  const PersonWait wait(call);
  try {
    send_person_to(context, page, user_code, wait.call());
    return poll_for_grant(context, terms, offer, wait.call());
  } catch (const Error&) {
    if (wait.expired()) throw PersonWait::too_late(context);
    throw;
  }
}

}  // namespace tenon::oauth
