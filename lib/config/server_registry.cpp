#include "config/server_registry.hpp"

#include <fmt/core.h>

#include "config/guards.hpp"
#include "config/variables.hpp"
#include "os/path.hpp"

namespace tenon::config {
namespace {

/// What it reaches, and as whom. Its folder is compared apart, since many entries leave that open.
std::string target_key(const Server& server) {
  json::Array facts;
  facts.add(std::array{server.source, server.command, server.url, server.env_file, server.auth.settings})
      .add(server.args);
  for (const Pairs* pairs : {&server.env, &server.headers})
    facts.add(json::Object().add_each(std::map(pairs->begin(), pairs->end())));
  for (const ExtraSetting& setting : server.extra) facts.add(std::array{setting.name, setting.value});
  return facts.take();
}

void take_limits(Server& kept, const Server& other) {
  add_filters(kept, other);
  kept.enabled = kept.enabled && other.enabled;
}

void absorb(Server& kept, const Server& twin) {
  kept.also_in.emplace_back(twin.origin, twin.name.server);
  if (!kept.origin->is_imported) return;  // what Tenon's own file says of it is the last word
  if (kept.cwd.empty() && twin.cwd == working_directory) kept.cwd = twin.cwd;
  take_limits(kept, twin);
}

}  // namespace

void ServerRegistry::add(Server server, const Entry& entry) {
  const std::string name = server.name.text();
  const std::string target = target_key(server);
  for (Server* earlier : named(name)) {
    if (earlier->name.text() != name) continue;
    const bool runs_elsewhere = !server.cwd.empty() && !earlier->cwd.empty() && server.cwd != earlier->cwd;
    if (server.origin->is_imported && !earlier->origin->is_panel() && !runs_elsewhere && target_key(*earlier) == target)
      return absorb(*earlier, server);
    // In the product the later entry may win, or be merged with the earlier.
    if (!server.origin->product.empty() && server.origin->product == earlier->origin->product)
      take_limits(*earlier, server);
    config_.warnings.push_back(entry.where.say(fmt::format("{} is ignored: {} has another server of this name",
                                                           shown_key(entry.key), os::to_utf8(earlier->origin->file))));
    return;
  }
  const auto [twin, is_new] = by_target_.try_emplace(target, config_.servers.size());
  if (!is_new && server.origin->is_imported) {
    Server& earlier = config_.servers[twin->second];
    if (earlier.origin != server.origin && !earlier.origin->is_panel() && earlier.cwd == server.cwd) {
      config_.notes.push_back(entry.where.say(
          fmt::format("{} is listed as '{}', which is the same server", shown_key(entry.key), earlier.name.text())));
      by_name_.emplace(server.name.server, twin->second);
      return absorb(earlier, server);
    }
  }
  by_name_.emplace(name, config_.servers.size());
  if (name != server.name.server) by_name_.emplace(server.name.server, config_.servers.size());
  config_.servers.push_back(std::move(server));
}

std::vector<Server*> ServerRegistry::named(const std::string& name) {
  std::vector<Server*> found;
  for (auto [one, end] = by_name_.equal_range(name); one != end; ++one) found.push_back(&config_.servers[one->second]);
  return found;
}

}  // namespace tenon::config
