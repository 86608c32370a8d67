#include "gateway/engine.hpp"

#include "gateway/merged_offer.hpp"
#include "gateway/passthrough_offer.hpp"

namespace tenon::gateway {

Engine::Engine(const Options& options)
    : addresses(options.passthrough),
      clients(options),
      hosts(options, {.changed = std::bind_front(&Engine::announce, this),
                      .reloaded = std::bind_front(&Engine::reloaded, this)}),
      offer(make_offer(options)),
      rounds(hosts, *offer) {}

std::unique_ptr<Offer> Engine::make_offer(const Options& options) {
  if (!options.passthrough.empty()) return std::make_unique<PassthroughOffer>(options.passthrough);
  return std::make_unique<MergedOffer>(options.mode, hosts, std::bind_front(&Engine::announce, this));
}

void Engine::announce(const std::string& profile, const Change& change) const {
  if (!change.server.empty() && !addresses.covers(change.server)) return;
  const std::string uri = addresses.public_uri(change.server, change.uri);
  for (const auto& client : clients.all()) {
    if (client->principal().profile != profile || (!change.client.empty() && change.client != client->id())) continue;
    for (const auto& feed : client->feeds()) feed->announce(change.what, uri);
  }
}

void Engine::reloaded(const std::string& profile) {
  offer->reloaded(profile);
  for (const auto list : {Change::What::tools, Change::What::prompts, Change::What::resources})
    announce(profile, {.what = list});
  has_reloaded = true;
}

}  // namespace tenon::gateway
