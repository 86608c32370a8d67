#include "discovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <tenon/sdk/http_response.hpp>
#include <vector>

#include "addresses.hpp"
#include "context.hpp"
#include "loose_json.hpp"

namespace tenon::oauth {
namespace {

/// A MetadataSearch tries the possible URLs of a metadata document in turn, and records each outcome for the error
/// message.
class MetadataSearch {
 public:
  using Keys = std::initializer_list<std::string_view>;

  MetadataSearch(const Context& context, Call call) : context_(context), call_(call) {}

  /// The first document that has one of these members, or an empty text.
  std::string first_with(Keys keys, const std::vector<std::string>& urls);
  std::string of_issuer(const std::string& issuer);

  /// Whether a request failed in such a way that a document may exist after all.
  bool had_fault() const { return had_fault_; }
  Error failure() const;

 private:
  /// Follows redirects to other origins too. The request has no credentials, and the document is checked all the same.
  Reply get(std::string url);
  void note(const std::string& url, const std::string& outcome);

  const Context& context_;
  Call call_;
  std::string tried_;
  bool had_fault_ = false;
  bool is_temporary_ = false;
  std::optional<Error> network_fault_;  ///< The last, whose hint may say more than any here.
};

/// Where the HTTP client was told to go and would not, or an empty text.
std::string foreign_redirect_of(const Error& error) {
  return error.status == Status::rejected && error.http_status / 100 == 3 ? error.detail : "";
}

Reply MetadataSearch::get(std::string url) {
  constexpr int max_redirects = 5;
  for (int redirects = 0;; ++redirects) {
    try {
      return context_.fetch({"GET", url, {}, {}}, call_);
    } catch (const Error& error) {
      std::string next = foreign_redirect_of(error);
      if (!is_safe_url(next) || redirects == max_redirects) throw;
      url = std::move(next);
      // A site may send every path that it does not know to its home page, and that says nothing.
      had_fault_ = had_fault_ || url.find("/.well-known/") != std::string::npos;
    }
  }
}

std::string MetadataSearch::first_with(Keys keys, const std::vector<std::string>& urls) {
  const bool had_earlier_fault = had_fault_;
  for (const std::string& url : urls) {
    try {
      Reply reply = get(url);
      if (reply.ok() && std::ranges::any_of(keys, [&](std::string_view key) { return reply[key].exists(); })) {
        had_fault_ = had_earlier_fault;
        return std::move(reply.body);
      }
      if (reply.status >= 500 || reply.status == 429) had_fault_ = is_temporary_ = true;
      note(url, reply.ok() ? fmt::format("no `{}`", *keys.begin()) : fmt::format("HTTP {}", reply.status));
    } catch (const Error& error) {
      // A site may answer a path that it does not know with a large page, a circle of redirects or a hang-up.
      const Status status = error.status;
      if (status == Status::unavailable) {
        had_fault_ = true;
        network_fault_ = error;
      } else if (status != Status::rejected && status != Status::too_large && status != Status::protocol) {
        throw;
      }
      had_fault_ = had_fault_ || foreign_redirect_of(error).find("/.well-known/") != std::string::npos;
      note(url, error.message);
    }
  }
  return {};
}

std::string MetadataSearch::of_issuer(const std::string& issuer) {
  return first_with({"token_endpoint"}, issuer_metadata_urls(safe_url(issuer, "the authorization server")));
}

Error MetadataSearch::failure() const {
  if (network_fault_) return *network_fault_;
  return {Status::auth_required, "found no authorization server metadata; tried " + tried_,
          is_temporary_ ? "Try again later."
                        : "Check the server's `url`, and that it signs in with OAuth. If you know its provider, set "
                          "`auth.issuer`."};
}

void MetadataSearch::note(const std::string& url, const std::string& outcome) {
  tried_ += fmt::format("{}{} ({})", tried_.empty() ? "" : ", ", Url::parse(url).display(), outcome);
}

Discovery from_metadata(std::string metadata) {
  Discovery discovery;
  discovery.metadata = std::move(metadata);
  // A sign-in can do without this one.
  const std::string revocation = discovery["revocation_endpoint"].text();
  discovery.auth_server = {discovery["issuer"].text(),
                           safe_url(discovery["token_endpoint"].text(), "`token_endpoint`").text(),
                           is_safe_url(revocation) ? Url::parse(revocation).text() : "",
                           discovery["authorization_response_iss_parameter_supported"].flag()};
  return discovery;
}

/// MCP 2025-03-26 has fixed paths for a server that is its own provider and has no metadata. Throws for any other.
std::string assume_metadata(const Context& context, const MetadataSearch& search, const std::string& issuer) {
  const std::string origin = context.server.origin();
  if (search.had_fault() || !context.settings.issuer.empty() || !is_same_issuer(issuer, origin)) throw search.failure();
  context.endpoint.log(LogLevel::warning,
                       fmt::format("the server has no authorization server metadata, so {}/authorize is assumed; if "
                                   "that page is wrong, set `auth.issuer`",
                                   origin));
  return json::Object()
      .add("issuer", issuer)
      .add("authorization_endpoint", origin + "/authorize")
      .add("token_endpoint", origin + "/token")
      .add("registration_endpoint", origin + "/register")
      .add("code_challenge_methods_supported", json::Array().add("S256"))
      .take();
}

/// Empty if the challenge names none that may be used. A server behind a TLS proxy often names itself with `http:`.
std::string named_resource_metadata(const Context& context, const BearerChallenge& bearer) {
  if (bearer.resource_metadata.empty()) return {};
  try {
    const Url named = context.server.resolve(bearer.resource_metadata);
    return named.same_origin(context.server) ? named.text() : safe_url(named.text(), "`resource_metadata`").text();
  } catch (const Error& error) {
    context.endpoint.log(LogLevel::info, "looking for the server's metadata at the usual addresses: " + error.message);
    return {};
  }
}

std::vector<std::string> places_of_resource_metadata(const Context& context, const BearerChallenge& bearer) {
  std::vector<std::string> urls = resource_metadata_urls(context.server);
  // RFC 9728 keeps the query, but few servers mean anything by it.
  const std::string query = context.server.target.substr(context.server.path().size());
  if (!query.empty()) urls.push_back(urls.front() + query);
  if (const std::string named = named_resource_metadata(context, bearer); !named.empty()) {
    std::erase(urls, named);
    urls.insert(urls.begin(), named);
  }
  return urls;
}

std::string chosen_resource(const Context& context, json::View described) {
  if (context.settings.resource) return *context.settings.resource;
  // Sent as it was written, since some providers compare bytes.
  const std::vector<std::string> named = loose_texts(described["resource"]);
  for (const std::string& resource : named) {
    if (resource_covers(resource, context.server)) return resource;
  }
  if (named.empty() || described["resource"].is_array()) return canonical_resource(context.server);
  throw Error(
      Status::auth_required,
      fmt::format("the server's metadata is for the resource {}, not for {}", sdk::one_line(named.front()),
                  context.server.display()),
      "Check the server's `url`. If you trust this server with a token for that resource, set `auth.resource`.");
}

/// In the order in which to try them.
std::vector<std::string> candidate_issuers(const Context& context, std::vector<std::string> listed) {
  constexpr size_t most_tried = 4;
  const std::string& expected = context.settings.issuer;
  if (listed.empty()) return {expected.empty() ? context.server.origin() : expected};
  for (const std::string& issuer : listed) {
    if (is_same_issuer(issuer, expected)) return {issuer};
  }
  listed.resize(std::min(listed.size(), most_tried));
  return listed;
}

struct IssuerMetadata {
  std::string issuer;    ///< The one that was asked.
  std::string document;  ///< Empty if it has none.
};

IssuerMetadata first_with_metadata(MetadataSearch& search, const std::vector<std::string>& issuers) {
  for (const std::string& issuer : issuers) {
    if (&issuer != &issuers.front() && !is_safe_url(issuer)) continue;
    if (std::string document = search.of_issuer(issuer); !document.empty()) return {issuer, std::move(document)};
    if (search.had_fault()) break;  // an outage is no reason to change the issuer
  }
  return {issuers.front(), {}};
}

/// A server with no metadata of its own may pass on its provider's, as a copy or by a redirect. That counts as naming
/// the provider, if the provider's own metadata has the same endpoints. Only the provider's own is then used.
IssuerMetadata resolve_copied_metadata(const Context& context, IssuerMetadata passed_on, Call call) {
  const json::View copy(passed_on.document);
  const std::string stated = copy["issuer"].text();
  if (is_same_issuer(stated, passed_on.issuer) || !is_safe_url(stated)) return passed_on;
  std::string own = MetadataSearch(context, call).of_issuer(stated);
  const auto agree_on = [&](std::string_view key) { return json::View(own)[key].text() == copy[key].text(); };
  if (!agree_on("issuer") || !agree_on("authorization_endpoint") || !agree_on("token_endpoint")) return passed_on;
  return {stated, std::move(own)};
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
  const std::vector<std::string> items = loose_texts((*this)[name]);
  return std::ranges::find(items, value) != items.end();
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

std::optional<Discovery> discover(const Context& context, const BearerChallenge& bearer, Call call) {
  const Settings& settings = context.settings;
  MetadataSearch search(context, call);
  const std::string description =
      search.first_with({"resource", "authorization_servers"}, places_of_resource_metadata(context, bearer));
  const json::View described(description);
  std::string resource = chosen_resource(context, described);
  const std::vector<std::string> listed = loose_texts(described["authorization_servers"]);

  const bool shows_oauth = described.exists() || !bearer.resource_metadata.empty();
  const bool is_oauth_optional = settings.implied && !shows_oauth;
  if (is_oauth_optional && !context.server.secure() && !context.server.is_loopback()) return std::nullopt;
  IssuerMetadata asked = first_with_metadata(search, candidate_issuers(context, listed));
  if (asked.document.empty()) {
    if (is_oauth_optional) return std::nullopt;
    if (shows_oauth && !described) throw search.failure();
    asked.document = assume_metadata(context, search, asked.issuer);
  } else if (listed.empty() && settings.issuer.empty()) {
    asked = resolve_copied_metadata(context, std::move(asked), call);
  }
  check_issuer(json::View(asked.document)["issuer"].text(), asked.issuer, settings.issuer);
  Discovery discovery = from_metadata(std::move(asked.document));

  // Any site can claim the expected issuer's name, so only that issuer may say where configured credentials go.
  const bool has_credentials =
      !settings.client_id.empty() || settings.private_key.is_given() || !settings.needs_person();
  if (!settings.issuer.empty() && has_credentials) {
    const Url expected = Url::parse(settings.issuer);
    if (!expected.same_origin(Url::parse(asked.issuer))) discovery = discover_issuer(context, settings.issuer, call);
  }
  discovery.resource = std::move(resource);
  discovery.resource_scopes = Scopes(loose_texts(described["scopes_supported"]));
  discovery.uses_dpop =
      settings.dpop.value_or(bearer.offers_dpop || described["dpop_bound_access_tokens_required"].flag() ||
                             !described["dpop_signing_alg_values_supported"].items().empty());
  return discovery;
}

BearerChallenge probe_for_challenge(const Context& context, Call call) {
  const Pairs headers{{"Accept", "application/json, text/event-stream"}, {"Content-Type", "application/json"}};
  const std::string_view url = context.endpoint.url();
  // A server of the older HTTP+SSE kind answers only a GET at its URL.
  for (const HttpRequest& request :
       {HttpRequest{"POST", url, headers, R"({"jsonrpc":"2.0","id":0,"method":"ping"})", true},
        HttpRequest{"GET", url, {headers.front()}, {}, true}}) {
    const HttpResponse response = context.http.send(context.endpoint, request, call);
    if (response.status() == 401 || response.status() == 403) return BearerChallenge::of(response.headers());
  }
  return {};
}

}  // namespace tenon::oauth
