#pragma once

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// Reads the `llm` block. `defaults` holds its origin, and the values from the top level.
Model read_model(const Entry& entry, Server defaults, std::vector<std::string>& warnings);

}  // namespace tenon::config
