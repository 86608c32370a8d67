#pragma once

#include <string>

#include "config/node.hpp"

namespace tenon::config {

/// Lays the profile of that name, from the tree's own `profiles`, over the tree. Maps merge, a null
/// removes its key, and anything else replaces. An empty name changes nothing.
void apply_profile(Node& root, const std::string& name);

}  // namespace tenon::config
