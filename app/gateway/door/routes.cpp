#include "gateway/door/routes.hpp"

#include <tenon/mcp/json_rpc.hpp>
#include <tenon/text.hpp>

#include "gateway/door/address.hpp"
#include "gateway/faults.hpp"

namespace tenon::gateway {
namespace {

constexpr std::string_view sse_path = "/sse";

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
  const json::View message(without_byte_order_mark(exchange.body()));
  return !message.is_object() || (mcp::Envelope(message).is_request() && !message["params"]["requestState"]);
}

/// A drain waits for `serve`, and lets no new work reach it.
template <class Serve>
void unless_draining(Hall& hall, const HttpExchange& exchange, Serve serve) {
  ++hall.exchanges;
  const auto leave = [](Hall* left) { --left->exchanges; };
  const std::unique_ptr<Hall, decltype(leave)> presence(&hall, leave);
  if (hall.draining && brings_new_work(exchange)) return hall.refuse(exchange, too_late, {{"Retry-After", "1"}});
  serve();
}

void serve_mcp(Hall& hall, const Visit& visit) {
  unless_draining(hall, visit.exchange, [&] { hall.gateway.serve_http(visit.exchange, *visit.principal); });
}

void serve_sse(Hall& hall, const Visit& visit) {
  unless_draining(hall, visit.exchange, [&] {
    hall.gateway.serve_sse(visit.exchange, *visit.principal, visit.site.reference_to(sse_path, visit.exchange));
  });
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
    {sse_path, "GET, POST", true, serve_sse},
    {"/health", "GET, HEAD", false, serve_health},
    {"/metrics", "GET, HEAD", true, serve_metrics},
});

}  // namespace

void Hall::refuse(const HttpExchange& exchange, const Refusal& refusal, Pairs headers) {
  {
    const MutexLock lock(mutex_);
    ++refusals_[refusal.reason];
  }
  json::Object error;
  error.add("message", printable(refusal.message)).add("hint", printable(refusal.hint));
  send_page(exchange, refusal.status, "application/json", json::Object().add("error", error).raw(), std::move(headers));
}

RefusalCounts Hall::refusals() {
  const MutexLock lock(mutex_);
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
  while (path.starts_with("//")) path.remove_prefix(1);
  while (path.ends_with('/')) path.remove_suffix(1);
  const auto* const found = std::ranges::find(routes, path, &Route::path);
  return found == routes.end() ? nullptr : found;
}

}  // namespace tenon::gateway
