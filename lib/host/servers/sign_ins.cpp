#include "host/servers/sign_ins.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace tenon {
namespace {

// The notes of a sign-in's entry are {id, left_by}. An entry of the first release has none.

std::string new_sign_in_id() { return guard::VaultCipher::new_salt(); }

bool has_left(json::View notes, const std::string& server) {
  const std::vector<std::string> servers = notes["left_by"].texts();
  return std::ranges::find(servers, server) != servers.end();
}

}  // namespace

SignIns::SignIns(const guard::VaultStore& vault, const config::Config& config, const Environment& environment,
                 const SignIns* earlier)
    : vault_(vault), config_(config), environment_(environment) {
  if (!earlier) return;
  const MutexLock lock(earlier->mutex_);
  watched_ids_ = earlier->watched_ids_;
}

SignInPlace SignIns::place_of(const config::Server& entry, const std::string& url) const {
  // Or a project's entry could take a server's name and URL, and get the user's sign-in without the user's filters.
  std::filesystem::path scope;
  if (entry.origin->owner == config::Origin::Owner::project) scope = entry.origin->file.parent_path();
  if (entry.origin->is_panel()) scope = panel_sign_in_scope(entry.name.server);

  const std::string server = entry.name.text();
  const std::string by_url =
      guard::VaultStore::sign_in_entry(url.empty() ? "//" + server : url, config_.profile, scope);
  const bool holds_the_name = url.empty() || entry.origin->is_panel();
  return {server, holds_the_name ? by_url : guard::VaultStore::sign_in_entry(url, config_.profile, scope, server),
          by_url};
}

const std::string& SignIns::entry_at(const SignInPlace& place) const {
  if (place.own == place.by_url || vault_.has(place.own)) return place.own;
  const std::optional<std::string> notes = vault_.notes(place.by_url);
  return notes && !has_left(json::View(*notes), place.server) ? place.by_url : place.own;
}

std::string SignIns::id_at(const SignInPlace& place) const {
  const std::optional<std::string> notes = vault_.notes(entry_at(place));
  return notes ? json::View(*notes)["id"].text("first release") : "";
}

std::string SignIns::watched_id_at(const SignInPlace& place) const {
  const MutexLock lock(mutex_);
  std::string id = id_at(place);
  watched_ids_.try_emplace(place, id);
  return id;
}

bool SignIns::has_changed() const {
  const MutexLock lock(mutex_);
  bool differs = false;
  for (auto& [place, id] : watched_ids_) {
    const std::string before = std::exchange(id, id_at(place));
    differs = differs || before != id;
  }
  return differs;
}

std::string SignIns::first_notes() { return json::Object().add("id", new_sign_in_id()).take(); }

void SignIns::give_new_id(const SignInPlace& place) const {
  vault_.change_notes(entry_at(place), [](json::View notes) {
    return json::Object().add("id", new_sign_in_id()).add_members(notes, {"id"}).take();
  });
}

std::string SignIns::other_user_of(const SignInPlace& place) const {
  for (const config::Server& entry : config_.servers) {
    if (entry.url.empty() || entry.name.text() == place.server) continue;
    const SignInPlace other = place_of(entry, config::ResolvedServer(entry, environment_).url);
    if (other.by_url == place.by_url && entry_at(other) == place.by_url) return other.server;
  }
  return {};
}

void SignIns::leave_shared(const SignInPlace& place) const {
  if (place.own == place.by_url) return;
  const std::optional<std::string> notes = vault_.notes(place.by_url);
  if (!notes || has_left(json::View(*notes), place.server)) return;
  if (other_user_of(place).empty()) {
    vault_.erase(place.by_url);
    return;
  }
  vault_.change_notes(place.by_url, [&](json::View present) {
    std::vector<std::string> servers = present["left_by"].texts();
    servers.push_back(place.server);
    return json::Object().add_members(present, {"left_by"}).add("left_by", servers).take();
  });
}

}  // namespace tenon
