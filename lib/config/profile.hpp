#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// Merges the profile of that name, from the tree's own `profiles`, into the tree. Maps merge, a null removes its key,
/// and anything else replaces. An empty name changes nothing. If there is no such profile it returns an error, which
/// the caller throws unless an imported file has the profile.
[[nodiscard]] std::optional<Error> apply_profile(Node& root, const std::string& name);

/// Summarises the tree's `profiles`. `name` is the active profile.
Profiles list_profiles(const Node& root, const std::string& name);

}  // namespace tenon::config
