// What an agent says about itself, and the ways of reaching it that follow from that.
#pragma once

#include <string>
#include <vector>

#include "client.hpp"

namespace tenon::a2a {

struct Card {
  std::string text;           ///< JSON. An empty object for an agent that publishes no card.
  std::vector<Route> routes;  ///< The likeliest first. A card can be wrong, so guesses follow what it says.

  json::View view() const { return json::View(text); }
  /// For a model: the agent's description and skills.
  std::string description() const;
};

/// `configured` is the agent's endpoint, its origin or its card.
Card discover(const Client& client, const Url& configured, Call call);

}  // namespace tenon::a2a
