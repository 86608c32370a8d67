#pragma once

#include "config/config.hpp"
#include "config/node.hpp"
#include "config/values.hpp"

namespace tenon::config {

/// Reads one entry of `servers`. Its own time-outs are laid over `timeouts`.
Server read_server(const Entry& entry, std::shared_ptr<const Origin> origin, const Timeouts& timeouts);

/// An entry under a plugin's `servers`.
Server read_overlay(const Entry& entry, Server defaults, const UnknownKey& unknown);

}  // namespace tenon::config
