#include "host/seat.hpp"

namespace tenon {
namespace {

json::Object features_among(json::View offered, std::initializer_list<std::string_view> known) {
  json::Object features;
  for (const std::string_view name : known) features.add_if(offered[name].is_object(), name, json::Object());
  return features;
}

/// Only what can be relayed, in one spelling, so that clients which differ in nothing else share a process.
std::string relayable(json::View offered, bool has_configured_roots) {
  const json::View elicitation = offered["elicitation"];
  const json::View sampling = offered["sampling"];
  const json::View roots = offered["roots"];
  json::Object kept;
  if (elicitation) {
    const json::Object modes = features_among(elicitation, {"form", "url"});
    kept.add("elicitation", modes.empty() ? json::View(R"({"form":{}})") : modes.view());
  }
  if (sampling) kept.add("sampling", features_among(sampling, {"context", "tools"}));
  if (roots || has_configured_roots)
    kept.add("roots", json::Object().add("listChanged", !has_configured_roots && roots["listChanged"].flag()));
  return kept.take();
}

}  // namespace

Seat::Seat(const config::Server& entry, const Relay* relay) {
  if (!relay) return;
  const json::View offered = relay->client->capabilities();
  const bool is_exact = relay->exact_capabilities && offered.is_object();
  capabilities = is_exact ? json::canonical(offered) : relayable(offered, !entry.roots.empty());
  has_clients_roots = entry.roots.empty() && offered["roots"];
  if (!entry.per_client && !relay->is_alone && !has_clients_roots) return;
  owner_id = relay->client->id();
  owner = relay->client;
}

}  // namespace tenon
