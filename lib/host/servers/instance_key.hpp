#pragma once

#include <memory>
#include <string>
#include <tenon/relay.hpp>

#include "config/config.hpp"

namespace tenon {

/// Whom a connection to a server is for. Requests with equal keys share one.
struct InstanceKey {
  /// `relay` is null for the application's own requests.
  InstanceKey(const config::Server& entry, const Relay* relay);

  bool is_relayed() const { return !capabilities.empty(); }
  std::string key() const { return capabilities + owner_id; }

  std::string capabilities;  ///< JSON: what the server is told that the client can do.
  std::string owner_id;      ///< Empty unless it is one client's alone.
  std::weak_ptr<Peer> owner;
  bool has_clients_roots = false;
  bool refuses_clients_roots = false;  ///< Even those that a client sends unasked.
};

}  // namespace tenon
