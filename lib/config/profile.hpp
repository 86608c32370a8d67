#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// Lays the profile of that name, from the tree's own `profiles`, over the tree. Maps merge, a null
/// removes its key, and anything else replaces. An empty name changes nothing.
/// Returns an error if there is none, for the caller to throw unless an imported file has it.
[[nodiscard]] std::optional<Error> apply_profile(Node& root, const std::string& name);

/// `name` is the one in use.
Profiles survey_profiles(const Node& root, const std::string& name);

}  // namespace tenon::config
