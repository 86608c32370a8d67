// For an application that makes requests on behalf of MCP clients of its own, as the gateway does.
#pragma once

#include <memory>
#include <tenon/json.hpp>
#include <tenon/tool_source.hpp>

namespace tenon {

/// A Relay names the MCP client on whose behalf a request is made. A server process is shared only between clients with
/// equal capabilities. A client that offers roots, and every client of a server with `per_client`, gets its own.
struct Relay {
  /// Which intermediate results of a 2026-07-28 server are left for the client to handle, instead of Tenon.
  enum class Leave {
    nothing,         ///< Questions go to `request`, and tasks are waited for.
    input_required,  ///< Such a result is returned. Tasks are waited for.
    everything,      ///< Tasks too, in both eras.
  };

  /// Its id and capabilities choose the process. It gets what a process of its own sends between
  /// requests, and that process is stopped once it is gone. Its notify() must not block.
  std::shared_ptr<Peer> client;
  /// Gets this request's progress, log messages and questions, on the requesting thread. Calls whose
  /// ids differ are taken to be from different clients. Null: `client` does.
  Peer* request = nullptr;
  /// True: no process is shared with another client.
  bool is_alone = false;
  /// True: the server is told the client's capabilities as they are, and not only those that Tenon can relay.
  bool exact_capabilities = false;
  Leave leave = Leave::nothing;
  /// Members to add to the request's params, such as `_meta`, `inputResponses` and `requestState`.
  /// A log level in `_meta` reaches a server of either era.
  json::View more_params;
};

}  // namespace tenon
