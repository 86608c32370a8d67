// For an application that relays MCP clients: how to fit what servers give to one client.
#pragma once

#include <limits>
#include <tenon/tool_source.hpp>

namespace tenon {

/// The limits of one relayed client. All but `is_remote` apply only with RequestOptions::for_model. No limit here
/// raises the config's.
struct ClientNeeds {
  static constexpr size_t unlimited = std::numeric_limits<size_t>::max();

  /// It may be on another machine, so its roots reach only a server that has `roots: client`.
  bool is_remote = false;
  /// A tool with a longer name for a model gets a shorter one. At least 32.
  size_t max_name_length = unlimited;
  /// Of the text in one result. The rest is kept for `read_more`.
  size_t max_result_bytes = unlimited;
  size_t max_result_lines = unlimited;
  /// False: a result has no `structuredContent`. What only that said is added to the text.
  bool takes_structured_content = true;
};

/// A Relay::client that states its needs. With `for_model` it also gets the `_meta` of definitions and results, and,
/// if its capabilities say that it shows MCP Apps, their pages and the tools that only they call.
class ClientWithNeeds : public Peer {
 public:
  virtual const ClientNeeds& needs() const = 0;
};

}  // namespace tenon
