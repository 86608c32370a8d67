// Adapters from the function tables of the C ABI to the three C++ interfaces. Each constructor checks a plugin's table
// and keeps a full-size copy of it.
#pragma once

#include <memory>
#include <tenon/auth_provider.hpp>
#include <tenon/endpoint.hpp>
#include <tenon/tool_source.hpp>
#include <tenon/transport.hpp>

namespace tenon::plugin {

/// How a plugin's code waits, and so where it may run.
enum class Waiting {
  blocks,        ///< A task hands each call to a thread.
  in_scheduler,  ///< It runs on the caller's task.
};

/// A factory for the Transports of one kind that a plugin provides.
class TransportKind {
 public:
  explicit TransportKind(const void* table, Waiting waiting = Waiting::blocks);
  TransportTraits traits() const;
  std::unique_ptr<Transport> open(json::View settings, Endpoint endpoint, Receiver receiver, Call call) const;

 private:
  tenon_transport table_;
  Waiting waiting_;
};

/// A factory for the AuthProviders of one scheme that a plugin provides.
class AuthKind {
 public:
  explicit AuthKind(const void* table, Waiting waiting = Waiting::blocks);
  std::unique_ptr<AuthProvider> open(json::View settings, Endpoint endpoint, Call call) const;

 private:
  tenon_auth table_;
  Waiting waiting_;
};

/// A factory for the ToolSources of one kind that a plugin provides.
class SourceKind {
 public:
  explicit SourceKind(const void* table, Waiting waiting = Waiting::blocks);
  /// What the source returns is checked to be JSON objects nested at most `max_depth` deep.
  std::unique_ptr<ToolSource> open(json::View settings, Endpoint endpoint, Peer& owner, size_t max_depth,
                                   Call call) const;

 private:
  tenon_tool_source table_;
  Waiting waiting_;
};

}  // namespace tenon::plugin
