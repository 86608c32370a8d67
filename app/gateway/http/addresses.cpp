#include "gateway/http/addresses.hpp"

#include <fmt/core.h>

#include <optional>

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

Url listening_address(std::string_view written, const GatewaySettings& settings) {
  const auto malformed = [&] {
    return Error(Status::invalid, fmt::format("cannot listen on `{}`", written),
                 "give PORT or HOST:PORT, as in 8080, 0.0.0.0:8080 or [::1]:8080");
  };
  const size_t colon = written.rfind(':');
  const std::string_view host = colon == std::string_view::npos ? "127.0.0.1" : written.substr(0, colon);
  const std::string_view digits = written.substr(colon + 1);
  uint16_t port = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), port);
  if (error != std::errc() || stop != digits.data() + digits.size()) throw malformed();
  if (host.find_first_of("/?#@") != std::string_view::npos) throw malformed();
  try {
    // A URL cannot be written with port 0.
    Url url = Url::parse(fmt::format("{}://{}:1{}", settings.tls_cert.empty() ? "http" : "https", host, mcp_path));
    url.port = port;
    return url;
  } catch (const Error&) {
    throw malformed();
  }
}

Url reachable(Url address) {
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  return address;
}

HostOriginPolicy::HostOriginPolicy(const Url& address, const GatewaySettings& settings)
    : scheme_(address.scheme),
      port_(address.port),
      on_every_interface_(reachable(address) != address),
      hosts_(settings.allowed_hosts),
      origins_(settings.allowed_origins),
      proxies_(settings.trusted_proxies) {
  hosts_.push_back(address.host);
  std::vector<std::string> usual{reachable(address).authority(), "localhost:" + std::to_string(port_)};
  if (!settings.public_url.empty()) {
    const Url public_url = Url::parse(settings.public_url);
    hosts_.push_back(public_url.host);
    origins_.push_back(public_url.origin());
    prefix_ = public_url.target.substr(0, public_url.target.find_last_not_of('/') + 1);
    usual.push_back(public_url.authority());
  }
  for (const std::string& authority : usual) usual_origins_.emplace_back(authority, own_origin(scheme_, authority));
}

std::string_view HostOriginPolicy::without_prefix(std::string_view path) const {
  const bool has_prefix = prefix_ && path.starts_with(*prefix_) && path.substr(prefix_->size()).starts_with('/');
  return has_prefix ? path.substr(prefix_->size()) : path;
}

// Only a relative reference leads through an unknown prefix, but some clients resolve none but absolute paths.
std::string HostOriginPolicy::reference_to(std::string_view path, const HttpExchange& exchange) const {
  if (prefix_) return *prefix_ + std::string(path);
  if (!has_come_by_proxy(exchange)) return std::string(path);
  return (exchange.path().ends_with('/') ? ".." : ".") + std::string(path);
}

bool HostOriginPolicy::has_come_by_proxy(const HttpExchange& exchange) const {
  const std::optional<Url> addressed = addressed_by(exchange);
  const auto is_there = [&](std::string_view header) { return !exchange.header(header).empty(); };
  return !addressed || addressed->port != port_ || is_there("X-Forwarded-For") || is_there("Forwarded");
}

std::optional<Url> HostOriginPolicy::addressed_by(const HttpExchange& exchange) const {
  const auto forwarded = [&](std::string_view header, std::string_view otherwise) {
    const std::string_view list = is_proxy(exchange.peer()) ? exchange.header(header) : "";
    return list.empty() ? otherwise : list.substr(list.find_last_of(", ") + 1);  // the last is the proxy's own
  };
  const std::string_view scheme = forwarded("X-Forwarded-Proto", scheme_);
  const std::string_view authority = forwarded("X-Forwarded-Host", exchange.header("Host"));
  for (const auto& [usual, origin] : usual_origins_) {
    if (authority == usual && scheme == scheme_) return origin;
  }
  return own_origin(scheme, authority);
}

std::optional<Url> HostOriginPolicy::own_origin(std::string_view scheme, std::string_view authority) const {
  std::optional<Url> url = parse_origin(std::string(scheme).append("://").append(authority));
  const bool is_ours = url && url->is_web() &&
                       (url->is_loopback() || std::ranges::count(hosts_, url->host) > 0 ||
                        (on_every_interface_ && is_ip_address(url->host)));
  return is_ours ? url : std::nullopt;
}

bool HostOriginPolicy::is_proxy(std::string_view peer) const {
  constexpr std::string_view mapped = "::ffff:";
  return std::ranges::count(proxies_, peer.substr(peer.starts_with(mapped) ? mapped.size() : 0)) > 0;
}

bool HostOriginPolicy::allows_origin(std::string_view origin_header, const Url& addressed) const {
  const std::optional<Url> origin = parse_origin(origin_header);
  return origin && (origin == addressed || std::ranges::count(origins_, origin->origin()) > 0);
}

}  // namespace tenon::gateway
