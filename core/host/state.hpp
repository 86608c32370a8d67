#pragma once

#include <tenon/host.hpp>

#include "host/audience.hpp"
#include "host/built_ins.hpp"
#include "host/server_set.hpp"

namespace tenon {

/// What a tool's name leads to: a server's tool, or a built-in.
struct Callee {
  const Tool* tool;
  catalog::Standing standing = catalog::Standing::offered;
  Server* server = nullptr;
  std::shared_ptr<const catalog::ToolSet> listing;  ///< One of these two keeps `tool` alive.
  std::shared_ptr<const BuiltIns::Entry> built_in;
};

struct Host::State {
  explicit State(HostOptions options);

  Audience audience(const RequestOptions& options) { return {context, servers, options}; }

  Callee resolve(std::string_view name, const Errand& errand) const;

  Context context;
  BuiltIns built_ins;
  ServerSet servers;
};

}  // namespace tenon
