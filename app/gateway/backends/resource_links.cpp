#include "gateway/backends/resource_links.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <tenon/http_syntax.hpp>
#include <vector>

#include "gateway/backends/resource_uris.hpp"

namespace tenon::gateway {
namespace {

bool has_scheme(std::string_view uri, std::string_view scheme) {
  return equal_ignoring_case(uri.substr(0, uri.find(':')), scheme);
}

bool needs_no_mcp(std::string_view uri) {
  static constexpr std::array<std::string_view, 6> schemes{"https", "http", "ftp", "data", "mailto", "tel"};
  return std::ranges::any_of(schemes, [&](std::string_view scheme) { return has_scheme(uri, scheme); });
}

/// Whether `uri` has the literal parts of the template, in their order.
bool fits_template(std::string_view uri, std::string_view pattern) {
  for (bool is_first = true;; is_first = false) {
    const size_t opening = pattern.find('{');
    if (opening == std::string_view::npos) return is_first ? uri == pattern : uri.ends_with(pattern);
    const size_t found = uri.find(pattern.substr(0, opening));
    const size_t closing = pattern.find('}', opening);
    if (found == std::string_view::npos || closing == std::string_view::npos || (is_first && found > 0)) return false;
    uri.remove_prefix(found + opening);
    pattern.remove_prefix(closing + 1);
  }
}

/// What one server can read. Most results have no link, so nothing is looked up before the first.
class ServerResources {
 public:
  ServerResources(const Request& request, const std::string& server) : request_(request), server_(server) {}

  bool includes(const std::string& uri) {
    if (has_scheme(uri, "tenon")) return true;  // or it could point at another server's resource
    if (!has_any()) return false;
    if (!needs_no_mcp(uri)) return true;
    if (!std::exchange(is_listed_, true)) list();
    return uris_.contains(uri) ||
           std::ranges::any_of(templates_, [&](const std::string& pattern) { return fits_template(uri, pattern); });
  }

 private:
  RequestOptions options() const {
    RequestOptions made = options_for(request_.client, request_.cancellation);
    made.freshness = Freshness::cached;
    return made;
  }

  bool has_any() try {
    if (!has_any_) {
      const ServerInfo info = request_.host->info(server_, options());
      has_any_ = json::View(info.capabilities)["resources"].exists();
    }
    return *has_any_;
  } catch (const Error&) {
    return has_any_.emplace(true);  // the call has run, so its result must go out
  }

  void list() try {
    ResourceCatalog listed = request_.host->resources(server_, options());
    for (Resource& resource : listed.resources) uris_.insert(std::move(resource.uri));
    for (Resource& pattern : listed.templates) templates_.push_back(std::move(pattern.uri));
  } catch (const Error&) {
    // A listing says what is wrong.
  }

  const Request& request_;
  const std::string& server_;
  std::optional<bool> has_any_;
  bool is_listed_ = false;
  std::set<std::string> uris_;
  std::vector<std::string> templates_;
};

}  // namespace

std::string with_public_links(const Request& request, const std::string& server, std::string result) {
  ServerResources resources(request, server);
  return ResourceUris().with_public_uris(server, std::move(result),
                                         [&resources](const std::string& uri) { return resources.includes(uri); });
}

}  // namespace tenon::gateway
