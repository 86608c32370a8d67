#pragma once

#include <atomic>
#include <memory>
#include <tenon/auth_provider.hpp>
#include <tenon/endpoint.hpp>
#include <tenon/turns.hpp>

#include "config/resolved_server.hpp"
#include "host/context.hpp"
#include "host/server_log.hpp"

namespace tenon {

/// Where in the vault the server's sign-in is kept.
std::string sign_in_entry_of(const config::Server& entry, const config::ResolvedServer& resolved,
                             const Context& context);

/// The host's side of a tenon_endpoint, with the server's AuthProvider.
class ServerEndpoint {
 public:
  /// `context` and `log` must outlive this.
  ServerEndpoint(Context& context, const config::Server& entry, const config::ResolvedServer& resolved, ServerLog& log,
                 Call call);
  ServerEndpoint(const ServerEndpoint&) = delete;
  ServerEndpoint& operator=(const ServerEndpoint&) = delete;

  static ServerEndpoint& of(const tenon_endpoint* abi) { return *static_cast<ServerEndpoint*>(abi->ctx); }

  Endpoint view() const { return Endpoint(&abi_); }
  const std::string& vault_entry() const { return vault_entry_; }
  bool has_auth_scheme() const { return !auth_scheme_.empty(); }

  /// Opens the provider if need be. Throws if the server can have none.
  AuthProvider& auth(Call call);

 private:
  static tenon_status authorize(void* ctx, tenon_str method, tenon_str url, tenon_pairs_out headers,
                                uint64_t* generation, const tenon_call* call);
  static tenon_status challenge(void* ctx, uint64_t generation, int32_t http_status, const tenon_pair* headers,
                                size_t count, const tenon_call* call);

  Context& context_;
  const std::string name_;
  const std::string url_;
  const std::string network_;
  const std::string vault_entry_;
  const std::string auth_scheme_;
  const std::string auth_settings_;
  ServerLog& log_;
  tenon_endpoint anonymous_{sizeof(tenon_endpoint), this};  ///< For the AuthProvider's own requests.
  tenon_endpoint abi_{};

  Turns opening_auth_;
  std::unique_ptr<AuthProvider> auth_;
  std::atomic<bool> has_auth_ = false;
};

/// What stands for a project, in the sign-in of one of the panel's entries.
inline std::filesystem::path panel_sign_in_scope(const std::string& server) { return "panel/" + server; }

}  // namespace tenon
