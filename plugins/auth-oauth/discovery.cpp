#include "discovery.hpp"

#include <fmt/core.h>

#include <tenon/sdk/http_response.hpp>

#include "addresses.hpp"

namespace tenon::oauth {
namespace {

/// Tries addresses in turn, and remembers what came of each.
class MetadataSearch {
 public:
  MetadataSearch(const Context& context, Call call) : context_(context), call_(call) {}

  /// The first document that has the member `key`, or an empty text.
  std::string first_with(std::string_view key, const std::vector<std::string>& urls) {
    for (const std::string& url : urls) {
      try {
        Reply reply = context_.fetch({"GET", url, {}, {}}, call_);
        if (reply.ok() && reply[key]) return std::move(reply.body);
        met_fault_ = met_fault_ || reply.status >= 500 || reply.status == 429;
        note(url, reply.ok() ? fmt::format("no `{}`", key) : fmt::format("HTTP {}", reply.status));
      } catch (const Error& error) {
        // A site often answers a path that it does not know with a redirect, or with a large page.
        if (error.status != Status::rejected && error.status != Status::too_large) throw;
        note(url, error.message);
      }
    }
    return {};
  }

  std::string of_issuer(const std::string& issuer) {
    return first_with("token_endpoint", issuer_metadata_urls(safe_url(issuer, "the authorization server")));
  }

  /// Whether a document may exist that could not be had just now.
  bool met_fault() const { return met_fault_; }

  Error failure() const {
    return {Status::auth_required, "found no authorization server metadata; tried " + tried_,
            met_fault_ ? "Try again later." : "Check the server's `url`, and that it signs in with OAuth."};
  }

 private:
  void note(const std::string& url, const std::string& outcome) {
    tried_ += fmt::format("{}{} ({})", tried_.empty() ? "" : ", ", Url::parse(url).display(), outcome);
  }

  const Context& context_;
  Call call_;
  std::string tried_;
  bool met_fault_ = false;
};

Discovery from_metadata(std::string metadata) {
  Discovery found;
  found.metadata = std::move(metadata);
  found.authority = {found["issuer"].text(), safe_url(found["token_endpoint"].text(), "`token_endpoint`").text(),
                     found.endpoint("revocation_endpoint"),
                     found["authorization_response_iss_parameter_supported"].flag()};
  return found;
}

/// MCP 2025-03-26 has fixed paths for a server with no metadata.
std::string assumed_metadata(const std::string& origin) {
  return json::Object()
      .add("issuer", origin)
      .add("authorization_endpoint", origin + "/authorize")
      .add("token_endpoint", origin + "/token")
      .add("registration_endpoint", origin + "/register")
      .add("code_challenge_methods_supported", json::Array().add("S256"))
      .take();
}

std::vector<std::string> places_of_resource_metadata(const Context& context, const Demand& demand) {
  std::vector<std::string> urls = resource_metadata_urls(context.server);
  if (demand.resource_metadata.empty()) return urls;
  const Url named = context.server.resolve(demand.resource_metadata);
  if (!named.same_origin(context.server)) safe_url(named.text(), "`resource_metadata`");
  std::erase(urls, named.text());
  urls.insert(urls.begin(), named.text());
  return urls;
}

std::string chosen_resource(const Context& context, json::View described) {
  if (context.settings.resource) return *context.settings.resource;
  // Sent as it was written, since some providers compare bytes.
  std::string resource = described["resource"].text(canonical_resource(context.server));
  if (resource_covers(resource, context.server)) return resource;
  throw Error(
      Status::auth_required,
      fmt::format("the server's metadata is for the resource {}, not for {}", sdk::one_line(resource),
                  context.server.display()),
      "Check the server's `url`. If you trust this server with a token for that resource, set `auth.resource`.");
}

std::string chosen_issuer(const Context& context, const std::vector<std::string>& listed) {
  const std::string& expected = context.settings.issuer;
  if (listed.empty()) return expected.empty() ? context.server.origin() : expected;
  const auto is_expected = [&](const std::string& issuer) { return is_same_issuer(issuer, expected); };
  const auto found = std::find_if(listed.begin(), listed.end(), is_expected);
  return found == listed.end() ? listed.front() : *found;
}

void check_issuer(const std::string& stated, const std::string& asked, const std::string& expected) {
  if (is_same_issuer(stated, expected.empty() ? asked : expected)) return;
  throw Error(Status::auth_required,
              fmt::format("the metadata of {} names the issuer \"{}\"{}", sdk::one_line(asked), sdk::one_line(stated),
                          expected.empty() ? "" : ", but `auth.issuer` is " + expected),
              "One server may be posing as another. If you know that issuer to be right, set `auth.issuer` to it.");
}

}  // namespace

bool Discovery::lists(std::string_view name, std::string_view value) const {
  const std::vector<json::View> items = (*this)[name].items();
  return std::any_of(items.begin(), items.end(), [&](json::View item) { return item.is(value); });
}

std::string Discovery::endpoint(std::string_view name) const {
  const std::string address = (*this)[name].text();
  return address.empty() ? address : safe_url(address, fmt::format("`{}`", name)).text();
}

Scopes Discovery::with_offline_access(const Scopes& scopes) const {
  // Alone, it would take the place of the server's default scopes.
  return !scopes.empty() && lists("scopes_supported", "offline_access") ? scopes.with(Scopes("offline_access"))
                                                                        : scopes;
}

Discovery discover_issuer(const Context& context, const std::string& issuer, Call call) {
  MetadataSearch search(context, call);
  std::string metadata = search.of_issuer(issuer);
  if (metadata.empty()) throw search.failure();
  check_issuer(json::View(metadata)["issuer"].text(), issuer, "");
  return from_metadata(std::move(metadata));
}

std::optional<Discovery> discover(const Context& context, const Demand& demand, Call call) {
  const Settings& settings = context.settings;
  MetadataSearch search(context, call);
  const std::string description = search.first_with("resource", places_of_resource_metadata(context, demand));
  const json::View described(description);
  std::string resource = chosen_resource(context, described);
  const std::vector<std::string> listed = described["authorization_servers"].texts();
  const std::string issuer = chosen_issuer(context, listed);

  const bool shows_oauth = described.exists() || !demand.resource_metadata.empty();
  const bool may_stand = settings.implied && !shows_oauth;
  if (may_stand && !context.server.secure() && !context.server.is_loopback()) return std::nullopt;
  std::string metadata = search.of_issuer(issuer);
  if (metadata.empty()) {
    if (may_stand) return std::nullopt;
    if (shows_oauth || search.met_fault() || !settings.issuer.empty()) throw search.failure();
    metadata = assumed_metadata(issuer);
  }
  check_issuer(json::View(metadata)["issuer"].text(), issuer, settings.issuer);
  Discovery found = from_metadata(std::move(metadata));

  // Any site can claim the expected issuer's name, so only that issuer may say where configured credentials go.
  const bool has_credentials =
      !settings.client_id.empty() || settings.private_key.is_given() || !settings.needs_person();
  if (!settings.issuer.empty() && has_credentials) {
    const Url expected = Url::parse(settings.issuer);
    if (!expected.same_origin(Url::parse(issuer))) found = discover_issuer(context, settings.issuer, call);
  }
  found.resource = std::move(resource);
  found.resource_scopes = Scopes(described["scopes_supported"].texts());
  found.uses_dpop =
      settings.dpop.value_or(demand.offers_dpop || described["dpop_bound_access_tokens_required"].flag() ||
                             !described["dpop_signing_alg_values_supported"].items().empty());
  return found;
}

Demand ask_for_demand(const Context& context, Call call) {
  const Pairs headers{{"Accept", "application/json, text/event-stream"}, {"Content-Type", "application/json"}};
  const std::string_view url = context.endpoint.url();
  // A server of the older HTTP+SSE kind answers only a GET at its URL.
  for (const HttpRequest& request :
       {HttpRequest{"POST", url, headers, R"({"jsonrpc":"2.0","id":0,"method":"ping"})", true},
        HttpRequest{"GET", url, {headers.front()}, {}, true}}) {
    const HttpResponse response = context.http.send(context.endpoint, request, call);
    if (response.status() == 401 || response.status() == 403) return Demand::of(response.headers());
  }
  return {};
}

}  // namespace tenon::oauth
