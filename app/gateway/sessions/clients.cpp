#include "gateway/sessions/clients.hpp"

#include <iterator>
#include <tenon/digest.hpp>
#include <tenon/eviction.hpp>

#include "gateway/errors.hpp"
#include "gateway/sessions/client_message.hpp"

namespace tenon::gateway {
namespace {

/// A Client whose processes the Host may stop when it needs room for others, if its session seems abandoned.
class EvictableClient final : public Client, public Evictable {
 public:
  using Client::Client;

  SlotUsage slot_usage() const override {
    const bool is_http_session = !traits().is_on_stream && !is_stateless();
    return {principal().name, is_http_session ? idle_for() : Clock::duration::zero()};
  }
};

std::string key_of(const Principal& principal) { return principal.name + '\0' + principal.profile + '\0'; }

/// Removes and returns the client to evict for a new one of `principal`. Null if none may be evicted.
std::shared_ptr<Client> take_evicted(std::unordered_map<std::string, std::shared_ptr<Client>>& table,
                                     const Principal& principal) {
  std::vector<SlotUsage> holders;
  holders.reserve(table.size());
  for (const auto& [key, client] : table) holders.push_back({client->principal().name, client->idle_for()});
  const std::optional<size_t> chosen = choose_evicted(holders, principal.name);
  if (!chosen) return nullptr;
  return std::move(table.extract(std::next(table.begin(), static_cast<std::ptrdiff_t>(*chosen))).mapped());
}

}  // namespace

std::shared_ptr<Client> Clients::add(Client::Traits traits) {
  const MutexLock lock(mutex_);
  return add_locked(std::move(traits));
}

std::shared_ptr<Client> Clients::add_locked(Client::Traits traits) {
  traits.is_passthrough = is_passthrough_;
  if (agent_) traits.agent = agent_;
  std::shared_ptr<Client> client =
      std::make_shared<EvictableClient>("client-" + std::to_string(++last_id_), std::move(traits));
  std::erase_if(all_, [](const auto& known) { return known.expired(); });
  all_.push_back(client);
  return client;
}

std::string Clients::open_session(std::shared_ptr<Client> client, size_t limit) {
  constexpr size_t session_id_bytes = 24;
  std::string id = random_hex(session_id_bytes);
  UniqueLock lock(mutex_);
  const bool is_full = sessions_.size() >= limit;
  const std::shared_ptr<Client> evicted = is_full ? take_evicted(sessions_, client->principal()) : nullptr;
  if (is_full && !evicted) {
    throw rpc_error(mcp::code::internal_error, "the gateway has too many sessions in use (gateway.max_sessions)",
                    http_status::unavailable);
  }
  sessions_.emplace(id, std::move(client));
  lock.unlock();
  if (evicted) evicted->end();
  return id;
}

std::shared_ptr<Client> Clients::session(std::string_view id, const Principal& principal) const {
  const std::string key(id);
  const MutexLock lock(mutex_);
  const auto found = sessions_.find(key);
  return found != sessions_.end() && found->second->principal() == principal ? found->second : nullptr;
}

void Clients::close_session(std::string_view id) {
  UniqueLock lock(mutex_);
  const auto closed = sessions_.extract(std::string(id));
  lock.unlock();
  if (closed) closed.mapped()->end();
}

size_t Clients::session_count() const {
  const MutexLock lock(mutex_);
  return sessions_.size();
}

std::shared_ptr<Client> Clients::stateless(const Principal& principal, json::View meta,
                                           const GatewaySettings& settings) {
  const json::View capabilities = meta[mcp::meta::client_capabilities];
  std::string key = key_of(principal);
  key.append("stateless ").append(capabilities.raw()).append(meta[mcp::meta::client_info].raw());
  constexpr size_t longest_plain_key = 1024;
  if (key.size() > longest_plain_key) key = sha256(key);
  return find_or_add(std::move(key), principal, settings.max_sessions,
                     [&] { return stateless_traits(principal, meta, settings); });
}

std::shared_ptr<Client> Clients::sessionless(const Principal& principal, std::string_view revision,
                                             const GatewaySettings& settings) {
  return find_or_add(key_of(principal).append("handshake ").append(revision), principal, settings.max_sessions,
                     [&] { return traits_without_handshake(principal, revision, settings); });
}

// Such a client is never refused: if all are busy, their connections bound the table.
std::shared_ptr<Client> Clients::find_or_add(std::string key, const Principal& principal, size_t limit,
                                             const std::function<Client::Traits()>& describe) {
  const MutexLock lock(mutex_);
  if (const auto found = without_session_.find(key); found != without_session_.end()) return found->second;
  auto client = add_locked(describe());
  if (without_session_.size() >= limit) take_evicted(without_session_, principal);
  without_session_.emplace(std::move(key), client);
  return client;
}

void Clients::end_if(const std::function<bool(const Client&)>& is_done) {
  const auto everyone = all();
  for (const auto& client : everyone) {
    if (is_done(*client)) client->end();
  }
  const MutexLock lock(mutex_);
  for (Table* table : {&sessions_, &without_session_})
    std::erase_if(*table, [](const auto& entry) { return entry.second->ended().cancelled(); });
}

std::vector<std::shared_ptr<Client>> Clients::all() const {
  const MutexLock lock(mutex_);
  std::vector<std::shared_ptr<Client>> alive;
  for (const auto& known : all_) {
    if (auto client = known.lock()) alive.push_back(std::move(client));
  }
  return alive;
}

}  // namespace tenon::gateway
