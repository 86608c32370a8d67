#include "host/servers/instance_key.hpp"

#include <tenon/json/canonical.hpp>
#include <tenon/mcp/apps.hpp>

#include "config/implied_root.hpp"
#include "host/calls/request_context.hpp"

namespace tenon {
namespace {

json::Object features_among(json::View offered, std::initializer_list<std::string_view> known) {
  json::Object features;
  for (const std::string_view name : known) features.add_if(offered[name].is_object(), name, json::Object());
  return features;
}

/// Only what can be relayed, in one spelling, so that clients which differ in nothing else share a process.
std::string relayable(json::View offered, bool has_configured_roots, bool has_clients_roots) {
  const json::View elicitation = offered["elicitation"];
  const json::View sampling = offered["sampling"];
  const json::View roots = offered["roots"];
  json::Object kept;
  if (elicitation) {
    const json::Object modes = features_among(elicitation, {"form", "url"});
    kept.add("elicitation", modes.empty() ? json::View(R"({"form":{}})") : modes.view());
  }
  if (sampling) kept.add("sampling", features_among(sampling, {"context", "tools"}));
  if (has_clients_roots || has_configured_roots)
    kept.add("roots", json::Object().add("listChanged", !has_configured_roots && roots["listChanged"].flag()));
  if (mcp::apps::is_offered_in(offered)) {
    const std::vector<std::string> types = offered["extensions"][mcp::apps::extension]["mimeTypes"].texts();
    kept.add("extensions", json::Object().add(mcp::apps::extension, json::Object().add("mimeTypes", types)));
  }
  return kept.take();
}

}  // namespace

InstanceKey::InstanceKey(const config::Server& entry, const Relay* relay) {
  if (!relay) return;
  const json::View offered = relay->client->capabilities();
  const bool is_exact = relay->exact_capabilities && offered.is_object();
  const ClientNeeds* needs = needs_of(relay);
  refuses_clients_roots = !entry.roots.empty() || (needs && needs->is_remote && !entry.takes_remote_roots);
  has_clients_roots = !refuses_clients_roots && offered["roots"];
  const bool has_own_roots = !entry.roots.empty() || (!has_clients_roots && config::has_implied_root(entry));
  capabilities = is_exact ? json::canonical(offered) : relayable(offered, has_own_roots, has_clients_roots);
  if (!entry.per_client && !relay->is_alone && !has_clients_roots) return;
  owner_id = relay->client->id();
  owner = relay->client;
}

}  // namespace tenon
