// Support for servers with `keep_alive`. Another process, the keeper, runs such a server so that it outlives this Host.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tenon/roster.hpp>
#include <tenon/tool_source.hpp>

namespace tenon {

/// The description of an enabled, trusted server that a keeper is asked to run. All of it lasts as long as its
/// KeptConnection.
struct KeptServer {
  std::string name;
  /// Equal for two Hosts only if their config, profile, environment and folder for the server are.
  std::string identity;
  /// Gets the changes that the server announces. Null if nobody asks for them.
  Peer* follower = nullptr;
  /// Takes what the keeper has logged.
  std::function<void(const LogEntry&)> log;
  /// To be called if the keeper goes away.
  std::function<void()> lost;
};

/// A connection to a server through its keeper.
struct KeptConnection {
  std::unique_ptr<ToolSource> source;  ///< Null: this Host is to run the server itself.
  std::string transport;
};

/// A function that finds or starts the keeper process, which passes each request to Host::request_as_keeper(). Every
/// guard stays with the Host that asks.
using Keeper = std::function<KeptConnection(const KeptServer&, Call)>;

}  // namespace tenon
