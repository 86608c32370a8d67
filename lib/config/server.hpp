#pragma once

#include "config/config.hpp"
#include "config/node.hpp"
#include "config/values.hpp"

namespace tenon::config {

/// Reads one entry of `servers`. Its own time-outs are laid over `timeouts`.
/// `server` holds its origin, and the values from the top level.
Server read_server(const Entry& entry, Server server);

/// An entry under a plugin's `servers`.
Server read_overlay(const Entry& entry, Server defaults, const UnknownKey& unknown);

}  // namespace tenon::config
