#pragma once

#include <memory>
#include <tenon/auth_provider.hpp>
#include <tenon/endpoint.hpp>

#include "config/resolved_server.hpp"
#include "host/context.hpp"
#include "host/server_log.hpp"

namespace tenon {

/// The host's side of a tenon_endpoint, with the server's AuthProvider.
class ServerEndpoint {
 public:
  /// `context` and `log` must outlive this.
  ServerEndpoint(Context& context, const config::Server& entry, const config::ResolvedServer& resolved, ServerLog& log,
                 bool may_ask, Call call);
  ServerEndpoint(const ServerEndpoint&) = delete;
  ServerEndpoint& operator=(const ServerEndpoint&) = delete;

  Endpoint view() const { return Endpoint(&abi_); }

 private:
  static tenon_status authorize(void* ctx, tenon_str method, tenon_str url, tenon_pairs_out headers,
                                uint64_t* generation, const tenon_call* call);
  static tenon_status challenge(void* ctx, uint64_t generation, int32_t http_status, const tenon_pair* headers,
                                size_t count, const tenon_call* call);

  const std::string name_;
  const std::string url_;
  const std::string network_;
  ServerLog& log_;
  tenon_endpoint anonymous_{sizeof(tenon_endpoint), this};  ///< For the AuthProvider's own requests.
  tenon_endpoint abi_{};
  std::unique_ptr<AuthProvider> auth_;
};

}  // namespace tenon
