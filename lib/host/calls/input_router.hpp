#pragma once

#include <string>
#include <tenon/options.hpp>
#include <vector>

#include "host/servers/instance_key.hpp"

namespace tenon {

/// Answers one server's requests for input, of either era, from the application's handlers or a relayed client.
class InputRouter {
 public:
  /// `handlers` must outlive this. `roots` are the folders in the server's config.
  InputRouter(std::string server, const Handlers& handlers, const std::vector<std::filesystem::path>& roots,
              const InstanceKey& instance_key);

  /// Promises only what answer() can do.
  json::View capabilities() const { return json::View(capabilities_); }

  /// `client` is the relayed one that the request is known to be for, or null.
  std::string answer(std::string_view method, json::View params, Peer* client, Call call) const;

  /// `params` of a relayed request, with the configured roots, or none, in place of any that its `inputResponses` give.
  std::string with_configured_roots(json::View params) const;

 private:
  std::string pass_on(std::string_view method, json::View params, Peer* client, Call call) const;
  std::string elicit(json::View params, Call call) const;
  std::string list_roots() const;

  const std::string server_;
  const Handlers& handlers_;
  const bool is_relayed_;
  std::vector<Root> configured_roots_;
  std::string capabilities_;
};

}  // namespace tenon
