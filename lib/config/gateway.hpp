// The `gateway` block.
#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// An unknown key is an error, since most of them restrict.
GatewaySettings read_gateway(const Entry& entry);

/// The block with its variables expanded, its paths absolute and its addresses in their usual form.
GatewaySettings resolve_gateway(const Gateway& gateway, const Environment& environment);

/// Empty if they need a variable that is not set.
std::vector<std::string> private_origins_of(const Gateway& gateway, const Environment& environment);

}  // namespace tenon::config
