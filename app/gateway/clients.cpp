#include "gateway/clients.hpp"

#include <tenon/digest.hpp>

#include "gateway/faults.hpp"
#include "gateway/revisions.hpp"

namespace tenon::gateway {

std::shared_ptr<Client> Clients::add(Client::Traits traits) {
  const std::lock_guard lock(mutex_);
  return add_locked(std::move(traits));
}

std::shared_ptr<Client> Clients::add_locked(Client::Traits traits) {
  traits.is_bridged = are_bridged_;
  if (agent_) traits.agent = agent_;
  auto client = std::make_shared<Client>("client-" + std::to_string(++last_id_), std::move(traits));
  std::erase_if(all_, [](const auto& known) { return known.expired(); });
  all_.push_back(client);
  return client;
}

std::string Clients::open_session(std::shared_ptr<Client> client, size_t limit) {
  constexpr size_t session_id_bytes = 24;
  std::string id = random_hex(session_id_bytes);
  const std::lock_guard lock(mutex_);
  if (sessions_.size() >= limit) {
    throw rpc_error(mcp::code::internal_error, "the gateway has too many sessions (gateway.max_sessions)",
                    http_status::unavailable);
  }
  sessions_.emplace(id, std::move(client));
  return id;
}

std::shared_ptr<Client> Clients::session(std::string_view id, const Principal& principal) const {
  const std::string key(id);
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(key);
  return found != sessions_.end() && found->second->principal() == principal ? found->second : nullptr;
}

void Clients::close_session(std::string_view id) {
  std::unique_lock lock(mutex_);
  const auto closed = sessions_.extract(std::string(id));
  lock.unlock();
  if (closed) closed.mapped()->end();
}

size_t Clients::session_count() const {
  const std::lock_guard lock(mutex_);
  return sessions_.size();
}

std::shared_ptr<Client> Clients::stateless(const Principal& principal, json::View meta,
                                           const GatewaySettings& settings) {
  const json::View capabilities = meta[mcp::meta::client_capabilities];
  std::string key = principal.name + '\0' + principal.profile + '\0';
  key.append(capabilities.raw()).append(meta[mcp::meta::client_info].raw());
  constexpr size_t longest_plain_key = 1024;
  if (key.size() > longest_plain_key) key = sha256(key);

  const std::lock_guard lock(mutex_);
  if (const auto found = stateless_.find(key); found != stateless_.end()) return found->second;
  if (!stateless_.empty() && stateless_.size() >= settings.max_sessions) {
    stateless_.erase(std::max_element(stateless_.begin(), stateless_.end(), [](const auto& a, const auto& b) {
      return a.second->idle_for() < b.second->idle_for();
    }));
  }
  auto client = add_locked(stateless_traits(principal, meta, settings));
  stateless_.emplace(std::move(key), client);
  return client;
}

void Clients::end_if(const std::function<bool(const Client&)>& is_done) {
  const auto everyone = all();
  for (const auto& client : everyone) {
    if (is_done(*client)) client->end();
  }
  const std::lock_guard lock(mutex_);
  for (Table* table : {&sessions_, &stateless_})
    std::erase_if(*table, [](const auto& entry) { return entry.second->ended().cancelled(); });
}

std::vector<std::shared_ptr<Client>> Clients::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Client>> alive;
  for (const auto& known : all_) {
    if (auto client = known.lock()) alive.push_back(std::move(client));
  }
  return alive;
}

}  // namespace tenon::gateway
