#include "gateway/http/health.hpp"

#include <tenon/text.hpp>

#include "gateway/server_state.hpp"

namespace tenon::gateway {
namespace {

bool is_ailing(const Health::Server& server) { return server.is_enabled() && !server.works(); }

json::Object& add_cause(json::Object& object, std::string_view key, const std::optional<Error>& cause) {
  if (!cause) return object;
  return object.add(key, json::Object().add("message", printable(cause->message)).add("hint", printable(cause->hint)));
}

}  // namespace

std::string_view Health::status() const {
  if (draining) return "draining";
  return config_failure || std::ranges::any_of(servers, is_ailing) ? "degraded" : "ok";
}

bool Health::is_serving() const {
  return !draining && (std::ranges::any_of(servers, &Server::works) || std::ranges::none_of(servers, is_ailing));
}

std::string Health::describe(bool in_detail) const {
  json::Object report;
  report.add("status", status());
  if (!in_detail) return report.take();
  json::Array list;
  for (const Server& server : servers) {
    json::Object item;
    item.add("name", server.name).add("state", server.state).add("connections", server.connections);
    list.add(add_cause(item, "error", server.failure));
  }
  return add_cause(report.add("servers", list), "config_error", config_failure).take();
}

Health HealthCheck::of(const std::string& profile) {
  const std::shared_ptr<Host> host = gateway_.host(profile);
  const std::set<std::string> untrusted = untrusted_in(host, profile);
  Health health{.config_failure = gateway_.config_failure()};
  for (const ServerActivity& server : host->activity()) {
    const std::string_view state = state_of(server, !untrusted.contains(server.name));
    health.servers.push_back({server.name, state, server.connections, server.failure});
  }
  if (!passthrough_.empty()) {
    std::erase_if(health.servers, [&](const Health::Server& server) { return server.name != passthrough_; });
    if (health.servers.empty())
      health.servers.push_back({passthrough_, "failed", 0, Error(Status::not_found, "it is gone from the config")});
  }
  return health;
}

std::set<std::string> HealthCheck::untrusted_in(const std::shared_ptr<Host>& host, const std::string& profile) {
  const MutexLock lock(mutex_);
  Verdicts& known = verdicts_[profile];
  if (known.host.lock() == host) return known.untrusted;
  std::set<std::string> untrusted;
  for (const ServerEntry& server : host->roster().servers) {
    if (server.trust != Trust::trusted) untrusted.insert(server.name);
  }
  known = {host, untrusted};
  return untrusted;
}

}  // namespace tenon::gateway
