#include "addresses.hpp"

#include <fmt/core.h>

namespace tenon::oauth {
namespace {

std::string without_last_slash(std::string_view text) {
  return std::string(text.substr(0, text.size() - (text.ends_with('/') ? 1 : 0)));
}

bool is_protected(const Url& url) { return url.scheme == "https" || (url.scheme == "http" && url.is_loopback()); }

}  // namespace

std::vector<std::string> resource_metadata_urls(const Url& server) {
  const std::string root = server.origin() + "/.well-known/oauth-protected-resource";
  const std::string path = without_last_slash(server.path());
  if (path.empty()) return {root};
  if (path == server.path()) return {root + path, root};
  return {root + path + '/', root + path, root};
}

std::vector<std::string> issuer_metadata_urls(const Url& issuer) {
  const std::string path = without_last_slash(issuer.path());
  std::vector<std::string> urls{issuer.origin() + "/.well-known/oauth-authorization-server" + path,
                                issuer.origin() + "/.well-known/openid-configuration" + path};
  if (!path.empty()) urls.push_back(issuer.origin() + path + "/.well-known/openid-configuration");
  return urls;
}

std::string canonical_resource(const Url& server) { return server.path() == "/" ? server.origin() : server.display(); }

bool resource_covers(std::string_view resource, const Url& server) {
  try {
    const Url named = Url::parse(resource);
    return named.same_origin(server) &&
           (std::string(server.path()) + '/').starts_with(without_last_slash(named.path()) + '/');
  } catch (const Error&) {
    return false;
  }
}

bool is_same_issuer(std::string_view a, std::string_view b) { return without_last_slash(a) == without_last_slash(b); }

bool is_safe_url(std::string_view address) {
  try {
    return is_protected(Url::parse(address));
  } catch (const Error&) {
    return false;
  }
}

Url safe_url(std::string_view address, std::string_view role) {
  std::string why;
  try {
    Url url = Url::parse(address);
    if (is_protected(url)) return url;
    why = "it is " + url.display();
  } catch (const Error& error) {
    why = error.message;
  }
  throw Error(Status::auth_required, fmt::format("{} must be an https URL, or http on loopback, but {}", role, why),
              "Nothing was sent there. Whoever runs the server has to correct that address.");
}

}  // namespace tenon::oauth
