#include "gateway/door/routes.hpp"

#include <tenon/mcp/json_rpc.hpp>
#include <tenon/text.hpp>

#include "gateway/door/address.hpp"

namespace tenon::gateway {
namespace {

constexpr Refusal too_late{"draining", 503, "the gateway is shutting down", "send the request again"};

void send_page(const HttpExchange& exchange, int status, std::string_view type, std::string_view body,
               Pairs headers = {}) {
  headers.emplace_back("Content-Type", type);
  headers.emplace_back("Cache-Control", "no-store");
  headers.emplace_back("X-Content-Type-Options", "nosniff");
  exchange.respond(status, headers, body);
}

/// Whether it is anything but what a running call may wait for: an answer or a cancellation.
bool brings_new_work(const HttpExchange& exchange) {
  if (exchange.method() != "POST") return exchange.method() == "GET";
  const json::View message(exchange.body());
  return !message.is_object() || (mcp::Envelope(message).is_request() && !message["params"]["requestState"]);
}

void serve_mcp(Hall& hall, const Visit& visit) {
  ++hall.exchanges;
  const auto leave = [](Hall* left) { --left->exchanges; };
  const std::unique_ptr<Hall, decltype(leave)> presence(&hall, leave);
  if (hall.draining && brings_new_work(visit.exchange)) {
    return hall.refuse(visit.exchange, too_late, {{"Retry-After", "1"}});
  }
  hall.gateway.serve_http(visit.exchange, *visit.principal);
}

void serve_health(Hall& hall, const Visit& visit) {
  const Health health = hall.health(visit.principal ? visit.principal->profile : "");
  send_page(visit.exchange, health.is_serving() ? 200 : 503, "application/json",
            health.describe(visit.principal != nullptr));
}

void serve_metrics(Hall& hall, const Visit& visit) {
  send_page(visit.exchange, 200, metrics_media_type,
            metrics_text(hall.gateway.stats(), hall.health(visit.principal->profile), hall.refusals()));
}

constexpr auto routes = std::to_array<Route>({
    {mcp_path, "POST, GET, DELETE", true, serve_mcp},
    {"/health", "GET, HEAD", false, serve_health},
    {"/metrics", "GET, HEAD", true, serve_metrics},
});

}  // namespace

void Hall::refuse(const HttpExchange& exchange, const Refusal& refusal, Pairs headers) {
  {
    const std::lock_guard lock(mutex_);
    ++refusals_[refusal.reason];
  }
  json::Object error;
  error.add("message", printable(refusal.message)).add("hint", printable(refusal.hint));
  send_page(exchange, refusal.status, "application/json", json::Object().add("error", error).raw(), std::move(headers));
}

RefusalCounts Hall::refusals() {
  const std::lock_guard lock(mutex_);
  return refusals_;
}

Health Hall::health(const std::string& profile) {
  Health health = health_.of(profile);
  health.draining = draining;
  return health;
}

bool Route::takes(std::string_view method) const {
  constexpr std::string_view separator = ", ";
  for (size_t start = 0; start < methods.size();) {
    const size_t end = std::min(methods.find(separator, start), methods.size());
    if (methods.substr(start, end - start) == method) return true;
    start = end + separator.size();
  }
  return false;
}

const Route* find_route(std::string_view path) {
  const auto* const found = std::ranges::find(routes, path, &Route::path);
  return found == routes.end() ? nullptr : found;
}

}  // namespace tenon::gateway
