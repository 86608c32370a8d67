#include "card.hpp"

#include <array>
#include <optional>

namespace tenon::a2a {
namespace {

constexpr std::array all_dialects{Dialect::rpc_1_0, Dialect::rpc_0_3, Dialect::rest_1_0, Dialect::rest_0_3};
constexpr std::array<std::string_view, 2> card_paths{"/.well-known/agent-card.json", "/.well-known/agent.json"};
constexpr size_t max_interfaces = 8;

template <class Item>
void add_once(std::vector<Item>& items, Item item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(std::move(item));
}

std::string query_of(const Url& url) { return url.target.substr(url.path().size()); }

/// `path` on the configured origin. The configured query stays, since it may hold a key.
Url with_path(Url configured, std::string_view path) {
  configured.target = std::string(path) + query_of(configured);
  return configured;
}

bool is_card(json::View card) {
  return card["supportedInterfaces"].is_array() || card["skills"].is_array() ||
         (card["name"].is_string() && (card["url"].is_string() || card["capabilities"].is_object()));
}

std::optional<Dialect> dialect_of(std::string_view binding, bool legacy) {
  const auto is = [&](std::string_view name) { return equal_ignoring_case(binding, name); };
  if (binding.empty() || is("JSONRPC") || is("JSON-RPC")) return legacy ? Dialect::rpc_0_3 : Dialect::rpc_1_0;
  if (is("HTTP+JSON") || is("HTTP_JSON") || is("REST")) return legacy ? Dialect::rest_0_3 : Dialect::rest_1_0;
  return std::nullopt;
}

/// The interfaces that the card lists, in either version's way, but for those that can't be used.
std::vector<Route> declared_routes(json::View card, const Url& location) {
  std::vector<Route> routes;
  const auto add = [&](json::View entry, std::string_view binding_key, std::string_view usual_version) {
    const std::string version = entry["protocolVersion"].text(card["protocolVersion"].text(usual_version));
    const std::optional<Dialect> dialect = dialect_of(entry[binding_key].text(), version.starts_with('0'));
    if (!dialect || entry["url"].text().empty()) return;
    try {
      add_once(routes, {location.resolve(entry["url"].text()), *dialect, entry["tenant"].text()});
    } catch (const Error&) {
      // Its other interfaces, or the configured URL, may still do.
    }
  };
  const auto add_all = [&](json::View list, std::string_view binding_key, std::string_view usual_version) {
    std::vector<json::View> entries = list.items();
    entries.resize(std::min(entries.size(), max_interfaces));
    for (const json::View entry : entries) add(entry, binding_key, usual_version);
  };
  add_all(card["supportedInterfaces"], "protocolBinding", "1.0");
  add(card, "preferredTransport", "0.3");
  add_all(card["additionalInterfaces"], "transport", "0.3");
  return routes;
}

/// A card from the network must not steer messages to this machine, or to a host that proves no identity.
bool may_use_other_origin(const Url& other, const Url& configured) {
  if (other.same_origin(configured)) return false;
  if (other.is_loopback()) return configured.is_loopback() && (other.secure() || !configured.secure());
  return other.scheme == "https";
}

/// Where the agent would be if its card, at `location`, named no address.
Url default_endpoint_of(const Url& location) {
  const std::string_view path = location.path();
  const size_t folder = path.find("/.well-known/");
  return with_path(location, folder == 0 || folder == std::string_view::npos ? "/" : path.substr(0, folder));
}

std::vector<Route> routes_from(json::View card, const Url& location, const Url& configured) {
  const std::vector<Route> declared = declared_routes(card, location);

  // Cards often name the address that the agent has behind its proxy, so the configured origin comes first.
  std::vector<Route> local = declared;
  for (Route& route : local) {
    Url moved = with_path(configured, route.url.path());
    if (!query_of(route.url).empty()) moved.target = route.url.target;
    route.url = std::move(moved);
  }
  const Url home = location == configured ? default_endpoint_of(location) : configured;

  std::vector<Route> routes;
  const auto add_address = [&](const Url& url) {
    for (const Route& route : local) {
      if (beneath(route.url, "/").path() == beneath(url, "/").path()) add_once(routes, route);
    }
    if (!local.empty()) add_once(routes, {url, local.front().dialect, local.front().tenant});
    for (const Dialect dialect : all_dialects) add_once(routes, {url, dialect, {}});
  };
  // An origin may have several agents, and its card speaks for only one of them.
  if (!location.path().starts_with(home.path())) add_address(home);
  for (const Route& route : local) add_once(routes, route);
  for (const Route& route : local) add_address(route.url);
  add_address(home);
  for (const Route& route : declared) {
    if (may_use_other_origin(route.url, configured)) add_once(routes, route);
  }
  return routes;
}

std::vector<Url> card_locations(const Url& configured) {
  if (configured.path().ends_with(".json")) return {configured};
  std::vector<Url> locations;
  for (const std::string_view path : card_paths) locations.push_back(beneath(configured, path));
  locations.push_back(configured);
  for (const std::string_view path : card_paths) add_once(locations, with_path(configured, path));
  return locations;
}

/// An agent with no card shows itself by the way in which it denies knowing a task.
std::optional<Route> probe(const Client& client, const Url& url, Call call) {
  for (const Dialect dialect : all_dialects) {
    const Route route{url, dialect, {}};
    try {
      client.exchange(
          get_request(route, "00000000-0000-4000-8000-000000000000"), [](json::View) { return false; }, call);
    } catch (const Error& error) {
      call.check();
      if (error.status == Status::auth_required) throw;
      if (is_unknown_task(error)) return route;
    }
  }
  return std::nullopt;
}

}  // namespace

Card discover(const Client& client, const Url& configured, Call call) {
  std::optional<Error> refusal;
  for (const Url& location : card_locations(configured)) {
    try {
      std::string text = client.fetch(location, call);
      if (!is_card(json::View(text))) throw Error(Status::protocol, location.display() + " is other JSON");
      std::vector<Route> routes = routes_from(json::View(text), location, configured);
      return {std::move(text), std::move(routes)};
    } catch (const Error& error) {
      // Some agents hang up on a path that they don't serve.
      const bool hung_up = error.status == Status::unavailable && error.stage == Stage::unknown;
      if (error.http_status == 0 && error.status != Status::protocol && !hung_up) throw;
      if (!refusal || error.status == Status::auth_required) refusal = error;
    }
  }
  if (const std::optional<Route> route = probe(client, configured, call)) return {"{}", {*route}};
  Error error = std::move(refusal).value_or(Error(Status::protocol, {}));
  if (error.status != Status::auth_required) {
    error.message = "found no agent card: " + error.message;
    error.hint = "Set `url` to the agent's endpoint, its origin or its card.";
  }
  throw std::move(error).at(Stage::connect);
}

std::string Card::description() const {
  const json::View card = view();
  std::string said = card["description"].text();
  if (said.empty()) said = "Sends a message to " + card["name"].text("an A2A agent") + '.';
  std::string skills;
  card["skills"].each_item([&](json::View skill) {
    skills += "\n- " + skill["name"].text(skill["id"].text());
    if (const std::string what = skill["description"].text(); !what.empty()) skills += ": " + what;
  });
  return skills.empty() ? said : said + "\n\nSkills:" + skills;
}

}  // namespace tenon::a2a
