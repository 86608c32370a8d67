// Reads and checks a client's messages, and tells which of MCP's two eras each belongs to: the handshake era, which
// begins with `initialize`, or the stateless era of revision 2026-07-28.
#pragma once

#include <memory>
#include <string>
#include <tenon/mcp/json_rpc.hpp>

#include "gateway/sessions/client.hpp"

namespace tenon::gateway {

/// One message from a client, with the mistakes corrected whose meaning is clear. It borrows the text.
class ClientMessage : public mcp::Envelope {
 public:
  explicit ClientMessage(json::View text);

 private:
  void correct_arguments();

  std::shared_ptr<const std::string> corrected_params_;  ///< What `params` points into, if it was rewritten.
};

bool is_handshake_revision(std::string_view revision);
std::vector<std::string_view> supported_revisions();

/// Throws unless it is a request, a notification or a response.
void check_envelope(const mcp::Envelope& message);

/// Throws unless the batch is of a sensible size.
std::vector<json::View> batch_items(json::View batch);

/// Whether it is an `initialize` that does not claim to be of the stateless era.
bool is_handshake(const mcp::Envelope& message);

/// Whether it has a method or a member of `_meta` that only the stateless era has.
bool has_stateless_form(const mcp::Envelope& message);

/// Throws unless `meta` has all that a stateless request must say. Returns the revision that it names.
std::string stated_revision(json::View meta);
void require_stateless_revision(const std::string& revision);

/// A copy, or an empty object for anything but an object. Throws if they are too long.
std::string kept_capabilities(json::View capabilities);

Client::Traits stateless_traits(const Principal& principal, json::View meta, const GatewaySettings& settings);
/// From the params of `initialize`.
Client::Traits handshake_traits(const Principal& principal, json::View params, const GatewaySettings& settings);
/// For a client of that era whose `initialize` is not known. `revision` is what it names, if anything.
Client::Traits traits_without_handshake(const Principal& principal, std::string_view revision,
                                        const GatewaySettings& settings);

/// Throws if `client` has asked for a method that only the other era has.
void require_method_of_era(const Client& client, std::string_view method);

}  // namespace tenon::gateway
