#include "gateway/door/site.hpp"

#include <optional>

#include "gateway/door/address.hpp"

namespace tenon::gateway {
namespace {

/// Nothing unless `text` is a scheme, a host and at most a port.
std::optional<Url> parse_origin(std::string_view text) {
  if (std::ranges::count(text, '/') != 2 || text.find_first_of("@?#") != std::string_view::npos) return std::nullopt;
  try {
    return Url::parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// An address is not looked up, so nobody can point it elsewhere.
bool is_ip_address(const std::string& host) {
  return host.find(':') != std::string::npos || host.find_first_not_of("0123456789.") == std::string::npos;
}

}  // namespace

Site::Site(const Url& address, const GatewaySettings& settings)
    : scheme_(address.scheme + "://"),
      on_every_interface_(reachable(address) != address),
      hosts_(settings.allowed_hosts),
      origins_(settings.allowed_origins) {
  hosts_.push_back(address.host);
  if (settings.public_url.empty()) return;
  const Url public_url = Url::parse(settings.public_url);
  hosts_.push_back(public_url.host);
  origins_.push_back(public_url.origin());
}

bool Site::has_name(std::string_view host_header) const {
  const std::optional<Url> url = parse_origin(std::string(scheme_).append(host_header));
  if (!url) return false;
  return url->is_loopback() || std::ranges::count(hosts_, url->host) > 0 ||
         (on_every_interface_ && is_ip_address(url->host));
}

bool Site::admits(std::string_view origin_header, std::string_view host_header) const {
  const std::optional<Url> origin = parse_origin(origin_header);
  if (!origin) return false;
  return std::ranges::count(origins_, origin->origin()) > 0 ||
         origin == parse_origin(std::string(scheme_).append(host_header));
}

}  // namespace tenon::gateway
