#pragma once

#include "config/config.hpp"
#include "config/node.hpp"
#include "config/values.hpp"

namespace tenon::config {

/// Reads one entry of `servers` into `server`, which holds its origin and the defaults from the top level.
Server read_server(const Entry& entry, Server server);

/// Reads an entry that overrides settings of an existing server, such as one under a plugin's `servers`.
Server read_overlay(const Entry& entry, Server defaults, const UnknownKey& unknown);

}  // namespace tenon::config
