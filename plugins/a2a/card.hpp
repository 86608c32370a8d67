#pragma once

#include <string>
#include <vector>

#include "client.hpp"

namespace tenon::a2a {

/// A Card is an agent's description of itself (its A2A agent card), with the routes by which the agent may be reached.
struct Card {
  std::string text;           ///< JSON. An empty object for an agent that publishes no card.
  std::vector<Route> routes;  ///< The likeliest first. A card can be wrong, so guesses follow what it says.

  json::View view() const { return json::View(text); }
  /// For a model: the agent's description and skills.
  std::string description() const;
};

/// Finds the agent's card. `configured` is the agent's endpoint, its origin or its card.
Card discover(const Client& client, const Url& configured, Call call);

}  // namespace tenon::a2a
