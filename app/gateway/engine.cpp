#include "gateway/engine.hpp"

#include "gateway/backends/merged_backend.hpp"
#include "gateway/backends/passthrough_backend.hpp"

namespace tenon::gateway {

Engine::Engine(const Options& options)
    : resource_uris(options.passthrough),
      clients(options),
      hosts(options, {.changed = std::bind_front(&Engine::announce, this),
                      .reloaded = std::bind_front(&Engine::reloaded, this)}),
      backend(make_backend(options)),
      rounds(hosts, *backend) {}

std::unique_ptr<Backend> Engine::make_backend(const Options& options) {
  if (!options.passthrough.empty()) return std::make_unique<PassthroughBackend>(options.passthrough);
  return std::make_unique<MergedBackend>(options.mode, hosts, std::bind_front(&Engine::announce, this));
}

void Engine::announce(const std::string& profile, const Change& change) const {
  if (!change.server.empty() && !resource_uris.covers(change.server)) return;
  const std::string uri = resource_uris.public_uri(change.server, change.uri);
  for (const auto& client : clients.all()) {
    if (client->principal().profile != profile || (!change.client.empty() && change.client != client->id())) continue;
    for (const auto& queue : client->queues()) queue->announce(change.what, uri);
  }
}

void Engine::reloaded(const std::string& profile) {
  backend->reloaded(profile);
  for (const auto list : {Change::What::tools, Change::What::prompts, Change::What::resources})
    announce(profile, {.what = list});
  has_reloaded = true;
}

}  // namespace tenon::gateway
