// From a list of transports to a connection that speaks an agreed revision.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "mcp/connection.hpp"

namespace tenon::mcp {

struct ConnectOptions {
  std::vector<std::string> transports;  ///< To try, in order.
  std::function<plugin::TransportKind(const std::string&)> load_transport;
  json::View settings;
  std::string pinned_revision;  ///< If set, there is no probe.
  /// The transport on which an earlier probe found the handshake era. It is tried first.
  std::string known_handshake_transport;
};

struct Session {
  std::unique_ptr<Connection> connection;
  std::string transport;
  std::string description;           ///< As ToolSource::describe gives it.
  bool probed_as_handshake = false;  ///< Worth remembering, to spare the next probe.
};

Session negotiate(const ConnectOptions& connect_options, const ConnectionContext& context, Call call);

}  // namespace tenon::mcp
