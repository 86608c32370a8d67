#include "host/setup/host_services.hpp"

#include "host/servers/server_endpoint.hpp"

namespace tenon {
namespace {

const HostServices& services_of(void* ctx) { return *static_cast<const HostServices*>(ctx); }

StoredSignIn& sign_in_of(const tenon_endpoint* endpoint) { return ServerEndpoint::of(endpoint).sign_in(); }

}  // namespace

HostServices::HostServices(const HostOptions& options, const Environment& environment)
    : options_(options), browser_(environment.get("BROWSER").value_or("")) {
  fill_vault_table();
  fill_interaction_table();
}

const void* HostServices::find(std::string_view id) const {
  if (id == TENON_VAULT_ID) return &vault_;
  return id == TENON_INTERACTION_ID ? &interaction_ : nullptr;
}

void HostServices::fill_vault_table() {
  vault_.read = [](void* /*ctx*/, const tenon_endpoint* endpoint, tenon_out record, const tenon_call* call) {
    return bridge::guard(call, [&] { bridge::put(record, sign_in_of(endpoint).read()); });
  };
  vault_.write = [](void* /*ctx*/, const tenon_endpoint* endpoint, tenon_str record, const tenon_call* call) {
    return bridge::guard(call, [&] { sign_in_of(endpoint).write(bridge::from_abi(record)); });
  };
  vault_.lock = [](void* /*ctx*/, const tenon_endpoint* endpoint, void** lock, const tenon_call* call) {
    return bridge::guard(
        call, [&] { *lock = std::make_unique<StoredSignIn::Lock>(sign_in_of(endpoint), Call(call)).release(); });
  };
  vault_.unlock = [](void* lock) { delete static_cast<StoredSignIn::Lock*>(lock); };
}

void HostServices::fill_interaction_table() {
  interaction_.browser = bridge::to_abi(browser_);
  interaction_.person = [](void* ctx, const tenon_call* call) {
    const HostOptions& options = services_of(ctx).options_;
    if (!Call(call).is_attended() || !options.handlers.sign_in) return 0U;
    return TENON_PERSON_PRESENT | (options.open_browser ? TENON_PERSON_BROWSER : 0U) |
           (options.handlers.read_callback ? TENON_PERSON_CAN_PASTE : 0U);
  };
  interaction_.show_sign_in = [](void* ctx, const tenon_endpoint* endpoint, tenon_str url, tenon_str user_code,
                                 const tenon_call* call) {
    return bridge::guard(call, [&] {
      sign_in_of(endpoint).expect_new_sign_in();
      services_of(ctx).options_.handlers.sign_in({std::string(Endpoint(endpoint).name()),
                                                  std::string(bridge::from_abi(url)),
                                                  std::string(bridge::from_abi(user_code))});
    });
  };
  interaction_.callback_url = [](void* ctx, tenon_out url, const tenon_call* call) {
    return bridge::guard(call, [&] {
      if (const auto& known = services_of(ctx).options_.handlers.callback_url) bridge::put(url, known());
    });
  };
  interaction_.read_callback = [](void* ctx, const tenon_endpoint* endpoint, tenon_out address,
                                  const tenon_call* call) {
    return bridge::guard(call, [&] {
      bridge::put(address,
                  services_of(ctx).options_.handlers.read_callback(std::string(Endpoint(endpoint).name()), Call(call)));
    });
  };
}

}  // namespace tenon
