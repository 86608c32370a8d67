#include "host/server_endpoint.hpp"

#include "config/network.hpp"

namespace tenon {

ServerEndpoint::ServerEndpoint(Context& context, const config::Server& entry, const config::ResolvedServer& resolved,
                               ServerLog& log, bool may_ask, Call call)
    : name_(entry.name.text()),
      url_(resolved.url),
      network_(config::network_json(resolved.headers, resolved.tls, context.environment)),
      log_(log) {
  anonymous_.name = bridge::to_abi(name_);
  anonymous_.url = bridge::to_abi(url_);
  anonymous_.network = bridge::to_abi(network_);
  anonymous_.max_message_bytes = context.config.limits.max_message_bytes;
  anonymous_.log = [](void* self, int32_t level, tenon_str text) noexcept {
    static_cast<ServerEndpoint*>(self)->log_.write(static_cast<LogLevel>(level), bridge::from_abi(text));
  };
  anonymous_.conceal = [](void* self, tenon_str secret) noexcept {
    static_cast<ServerEndpoint*>(self)->log_.redactor().add(bridge::from_abi(secret));
  };
  abi_ = anonymous_;
  if (!entry.auth.names_a_provider()) return;
  auth_ = context.loader.auth(entry.auth.scheme, may_ask, call)
              .open(json::View(resolved.auth_settings), Endpoint(&anonymous_), call);
  abi_.authorize = &authorize;
  abi_.challenge = &challenge;
}

tenon_status ServerEndpoint::authorize(void* ctx, tenon_str method, tenon_str url, tenon_pairs_out headers,
                                       uint64_t* generation, const tenon_call* call) {
  const ServerEndpoint& self = *static_cast<ServerEndpoint*>(ctx);
  return bridge::guard(call, [&] {
    const Credentials given = self.auth_->authorize(bridge::from_abi(method), bridge::from_abi(url), Call(call));
    bridge::put(headers, given.headers);
    *generation = given.generation;
  });
}

tenon_status ServerEndpoint::challenge(void* ctx, uint64_t generation, int32_t http_status, const tenon_pair* headers,
                                       size_t count, const tenon_call* call) {
  const ServerEndpoint& self = *static_cast<ServerEndpoint*>(ctx);
  return bridge::guard(call, [&] {
    if (!self.auth_->challenge({generation, http_status, bridge::from_abi(headers, count)}, Call(call))) {
      throw Error(Status::unsupported, "the response stands");
    }
  });
}

}  // namespace tenon
