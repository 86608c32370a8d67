// Which era does a server belong to? The decisions, as pure functions.
#pragma once

#include <string_view>
#include <tenon/json.hpp>
#include <tenon/transport.hpp>

namespace tenon::mcp {

enum class Verdict {
  stateless,             ///< Even if the probe failed: the failure is one that only this era knows.
  handshake,             ///< Send `initialize`.
  reopen_and_handshake,  ///< The probe ended the connection.
  none,                  ///< The failure says nothing about the era: report it.
};

/// From the result of `server/discover`.
Verdict judge_probe(json::View result);

/// From its failure.
Verdict judge_probe(const Error& failure, const TransportTraits& transport);

/// Whether this failure of `initialize` means that the URL may be for another transport.
bool suggests_another_transport(const Error& failure);

/// The newest revision with a handshake that a refusal lists as supported. Empty if it lists none.
std::string_view handshake_revision_named_in(const Error& failure);

}  // namespace tenon::mcp
