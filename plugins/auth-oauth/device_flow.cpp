#include "device_flow.hpp"

#include "addresses.hpp"
#include "loose_json.hpp"
#include "registration.hpp"
#include "sign_in_page.hpp"
#include "token_endpoint.hpp"

namespace tenon::oauth {
namespace {

Grant poll_for_grant(const Context& context, const GrantParams& params, const Reply& device_reply, Call call) {
  constexpr std::chrono::seconds step(5);
  std::chrono::seconds interval = step;
  if (const std::optional<double> asked = loose_number(device_reply["interval"]))
    interval = std::chrono::seconds(static_cast<int64_t>(std::clamp(*asked, 1.0, 60.0)));
  const Form form{{"grant_type", device_grant_type}, {"device_code", device_reply["device_code"].text()}};
  for (;;) {
    call.sleep(interval);
    try {
      const Reply reply = request_token(context, params, form, call);
      if (reply.error() == "slow_down") {
        interval += step;
      } else if (reply.error() != "authorization_pending") {
        return read_grant(context, params, reply);
      }
    } catch (const Error& error) {
      if (error.status != Status::unavailable) throw;
      context.endpoint.log(LogLevel::info, error.message);
      interval *= 2;
    }
  }
}

}  // namespace

Grant sign_in_with_device(const Context& context, const Discovery& discovery, const Scopes& scopes, Call call) {
  const std::string url = discovery.endpoint("device_authorization_endpoint");
  if (url.empty()) {
    throw Error(Status::auth_required, discovery.auth_server.issuer + " does not offer the device flow",
                "Sign in with a browser on any machine, and paste the address that it ends on.");
  }
  GrantParams params;
  const auto request_device_code = [&] {
    context.update(
        call, [&](Record& record) { params = prepare_grant_params(context, record, discovery, scopes, {}, call); });
    Form form{{"scope", discovery.with_offline_access(scopes).text()},
              {"resource", params.resource},
              {"audience", context.settings.audience}};
    return post_as_client(context, params.client, url, form.set_each(context.settings.authorization_params), call);
  };
  const bool was_registered = registered_client(context.load(call), discovery, scopes).has_value();
  Reply device_reply = request_device_code();
  if (was_registered && device_reply.status / 100 == 4) device_reply = request_device_code();  // as a new client
  const std::string user_code = loose_text(device_reply["user_code"]);
  if (!device_reply.ok() || !device_reply["device_code"].is_string() || user_code.empty()) {
    throw Error(Status::auth_required, discovery.auth_server.issuer + " gave no device code: " + device_reply.summary(),
                "Check that the provider allows this client the device flow.");
  }
  // Google calls it `verification_url`.
  const std::string plain = device_reply["verification_uri"].text(device_reply["verification_url"].text());
  const std::string page = safe_url(device_reply["verification_uri_complete"].text(plain), "`verification_uri`").text();

  const SignInWait wait(call);
  try {
    show_sign_in_page(context, page, user_code, wait.call());
    return poll_for_grant(context, params, device_reply, wait.call());
  } catch (const Error&) {
    if (wait.expired()) throw SignInWait::timeout_error(context);
    throw;
  }
}

}  // namespace tenon::oauth
