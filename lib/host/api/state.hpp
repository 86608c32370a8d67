#pragma once

#include <tenon/host.hpp>

#include "base/file_watch.hpp"
#include "host/calls/built_ins.hpp"
#include "host/calls/output_filter.hpp"
#include "host/servers/server_set.hpp"

namespace tenon {

/// What a tool's name leads to: a server's tool, or a built-in.
struct Callee {
  const Tool* tool;
  catalog::Availability availability = catalog::Availability::offered;
  Server* server = nullptr;
  std::shared_ptr<const catalog::ToolSet> listing;  ///< One of these two keeps `tool` alive.
  std::shared_ptr<const BuiltIns::Entry> built_in;
  bool is_listed = true;  ///< False: it is forwarded so that the server can refuse the name itself.
};

/// A nested class would otherwise be exported along with the Host.
struct [[gnu::visibility("hidden")]] Host::State {
  /// `earlier` is the state that this one follows, or null.
  State(HostOptions options, State* earlier);

  OutputFilter output_filter(const RequestOptions& options) { return {context, servers, options}; }

  Callee resolve(std::string_view name, const RequestContext& request_context);

  /// Without those that would lose a call by their name to one of these servers' tools.
  std::vector<Tool> built_ins_beside(const std::vector<ServerSet::Listed>& listings,
                                     const RequestOptions& options) const;

  /// The one call path.
  CallResult call(std::string_view name, std::string_view arguments, json::View more_params,
                  const RequestOptions& options, const std::function<Callee(const RequestContext&)>& find);

  const std::shared_ptr<Context> shared_context;  ///< Connections and services that outlive this Host keep it.
  Context& context;
  const std::shared_ptr<BuiltIns> built_ins;
  ServerSet servers;
  FileWatch watch;
  FileWatch sign_in_folder;
};

}  // namespace tenon
