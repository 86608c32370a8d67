// A server as the panel's form gives it, and as it is stored.
#pragma once

#include <map>
#include <tenon/json.hpp>

namespace tenon::config {

struct PanelEntry {
  /// Checks `given`, and moves its secrets out. `before` is the stored entry that it replaces, if there is one.
  /// Throws Status::invalid, with the member at fault as the detail.
  PanelEntry(json::View given, json::View before);

  std::string name;
  std::string stored;                          ///< JSON
  std::map<std::string, std::string> secrets;  ///< New ones, by their names for the vault.
  bool has_cleared_secrets = false;
};

/// The names in the vault that a stored entry refers to.
std::vector<std::string> secrets_of_panel_entry(json::View stored);

/// With null for each secret.
std::string shown_panel_entry(json::View stored);

}  // namespace tenon::config
