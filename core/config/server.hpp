#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// Reads one entry of `servers`. Its own time-outs are laid over `timeouts`.
Server read_server(const Entry& entry, std::shared_ptr<const Origin> origin, const Timeouts& timeouts);

}  // namespace tenon::config
