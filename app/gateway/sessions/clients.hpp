// Finds the Client that a request belongs to.
#pragma once

#include <tenon/mutex.hpp>
#include <unordered_map>

#include "gateway/sessions/client.hpp"

namespace tenon::gateway {

/// The registry of all clients, and of their HTTP sessions. Thread-safe.
class Clients {
 public:
  explicit Clients(const Options& options) : is_passthrough_(!options.passthrough.empty()), agent_(options.agent) {}

  /// Makes a client, which lasts for as long as the caller keeps it.
  std::shared_ptr<Client> add(Client::Traits traits);

  /// Returns the session's id. If there are `limit` already, an idle one is ended. Throws if none may be.
  std::string open_session(std::shared_ptr<Client> client, size_t limit);
  /// Null if there is none, or it is someone else's.
  std::shared_ptr<Client> session(std::string_view id, const Principal& principal) const;
  void close_session(std::string_view id);
  size_t session_count() const;

  /// The client for all stateless HTTP requests that say the same of themselves in `meta`.
  std::shared_ptr<Client> stateless(const Principal& principal, json::View meta, const GatewaySettings& settings);
  /// The client for all handshake-era HTTP requests that name no session. `revision` may be empty.
  std::shared_ptr<Client> sessionless(const Principal& principal, std::string_view revision,
                                      const GatewaySettings& settings);

  /// Ends those clients, and forgets them.
  void end_if(const std::function<bool(const Client&)>& is_done);

  std::vector<std::shared_ptr<Client>> all() const;

 private:
  using Table = std::unordered_map<std::string, std::shared_ptr<Client>>;

  std::shared_ptr<Client> add_locked(Client::Traits traits) TENON_REQUIRES(mutex_);
  std::shared_ptr<Client> find_or_add(std::string key, const Principal& principal, size_t limit,
                                      const std::function<Client::Traits()>& describe);

  const bool is_passthrough_;
  const Agent* const agent_;
  mutable Mutex mutex_;
  uint64_t last_id_ TENON_GUARDED_BY(mutex_) = 0;
  std::vector<std::weak_ptr<Client>> all_ TENON_GUARDED_BY(mutex_);
  Table sessions_ TENON_GUARDED_BY(mutex_);
  Table without_session_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway
