// The Host's sign-ins and secrets.
#include "host/state.hpp"

namespace tenon {

void Host::login(std::string_view server, const LoginOptions& how, const RequestOptions& options) {
  json::Object wishes;
  wishes.add_if(how.device, "device", true).add_if(!how.callback.empty(), "callback", how.callback);
  state_->servers.named(server).change_sign_in(Errand(options),
                                               [&](AuthProvider& auth, Call call) { auth.login(wishes.view(), call); });
}

void Host::logout(std::string_view server, const RequestOptions& options) {
  state_->servers.named(server).change_sign_in(Errand(options),
                                               [](AuthProvider& auth, Call call) { auth.logout(call); });
}

void Host::set_secret(const std::string& name, std::string_view value) {
  state_->context.vault.set_secret(name, value);
}

void Host::remove_secret(const std::string& name) {
  if (!state_->context.vault.remove_secret(name))
    throw unknown_name("secret", name, secret_names(), "See `tenon secret list`.");
}

std::vector<std::string> Host::secret_names() { return state_->context.vault.secret_names(); }

}  // namespace tenon
