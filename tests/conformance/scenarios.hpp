// What an application would do with each of the suite's servers. The suite judges what reaches the server.
#pragma once

#include <string>
#include <string_view>
#include <tenon/host.hpp>

namespace conformance {

/// The name of the suite's server in the driver's config.
inline constexpr std::string_view server = "suite";

struct Scenario {
  std::string_view name;
  /// `context` is what the suite tells the client about this run. Throws if a request fails.
  void (*act)(tenon::Host& host, tenon::json::View context);
  /// The settings that a user would write under `auth:`. Null: the entry has no `auth:`.
  tenon::json::Object (*auth)(tenon::json::View context) = nullptr;
  /// What the person fills in, if a form comes.
  std::string_view form = "{}";
};

/// Throws if there is none of that name.
const Scenario& find_scenario(std::string_view name);

}  // namespace conformance
