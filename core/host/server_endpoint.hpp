#pragma once

#include <tenon/endpoint.hpp>

#include "config/resolved_server.hpp"
#include "host/server_log.hpp"

namespace tenon {

/// The host's side of a tenon_endpoint.
class ServerEndpoint {
 public:
  /// `log` must outlive this.
  ServerEndpoint(std::string name, const config::ResolvedServer& resolved, ServerLog& log,
                 const config::Limits& limits);
  ServerEndpoint(const ServerEndpoint&) = delete;
  ServerEndpoint& operator=(const ServerEndpoint&) = delete;

  Endpoint view() const { return Endpoint(&abi_); }

 private:
  const std::string name_;
  const std::string url_;
  ServerLog& log_;
  tenon_endpoint abi_{sizeof(tenon_endpoint), this};
};

}  // namespace tenon
