#include "client/route.hpp"

#include <fmt/core.h>

#include "client/address_ranges.hpp"
#include "client/exchange.hpp"
#include "client/request_head.hpp"
#include "client/resolver.hpp"

namespace tenon::http::client {
namespace {

std::vector<Poco::Net::SocketAddress> addresses_of(const Url& url, Call call) {
  using Poco::Net::IPAddress;
  std::vector<IPAddress> hosts;
  if (IPAddress literal; IPAddress::tryParse(url.host, literal)) {
    hosts = {literal};
  } else if (url.is_loopback()) {
    // Such a name skips the proxy, so no resolver may send it elsewhere (RFC 6761).
    hosts = {IPAddress("127.0.0.1"), IPAddress("::1")};
  } else {
    hosts = resolve(url.host, call);
  }
  std::vector<Poco::Net::SocketAddress> addresses;
  for (const IPAddress& host : hosts) {
    const Poco::Net::SocketAddress address(host, url.port);
    if (std::find(addresses.begin(), addresses.end(), address) == addresses.end()) addresses.push_back(address);
  }
  return addresses;
}

std::vector<Poco::Net::SocketAddress> public_addresses_of(const Url& url, Call call) {
  std::vector<Poco::Net::SocketAddress> addresses = addresses_of(url, call);
  std::erase_if(addresses, [](const auto& address) { return !is_public_address(address.host()); });
  if (!addresses.empty()) return addresses;
  throw Error(Status::denied,
              fmt::format("{} is a loopback, private or link-local address, and is not in gateway.private_origins",
                          url.origin()),
              "A server from the panel may reach it only if the gateway's config file lists it there.");
}

}  // namespace

Route::Route(const Url& url, const NetworkSettings& network, bool upgrades)
    : url_(url),
      network_(network),
      proxy_(network.proxies.proxy_for(url)),
      tunnels_(proxy_ && (url.secure() || upgrades)),
      must_be_public_(network.private_origins && std::ranges::count(*network.private_origins, url.origin()) == 0) {}

PoolKey Route::key() const {
  std::string path = url_.host_and_port();
  if (proxy_) path += " via " + proxy_->url.userinfo + '@' + proxy_->url.host_and_port();
  if (must_be_public_) path += " if public";  // a connection that was never checked will not do
  return {std::move(path), url_.secure() ? network_.tls : nullptr, forwarder() != nullptr};
}

std::unique_ptr<Connection> Route::open(Endpoint endpoint, Call call) const {
  try {
    std::unique_ptr<Connection> connection = open_first_hop(call);
    if (tunnels_) open_tunnel(*connection, endpoint, call);
    if (!url_.secure()) return connection;
    return std::make_unique<Connection>(network_.tls->secure(connection->stream(), url_.host, endpoint, call));
  } catch (Error& error) {
    if (error.status == Status::timeout) error.message = "timed out connecting to " + describe_first_hop();
    throw std::move(error).at(Stage::connect);
  } catch (const Poco::Exception& failure) {
    throw Error(Status::unavailable, fmt::format("cannot connect to {}: {}", describe_first_hop(), failure.name()),
                fmt::format("Check the host in {}, and this machine's network.", proxy_ ? proxy_->variable : "the url"))
        .at(Stage::connect);
  }
}

std::unique_ptr<Connection> Route::open_first_hop(Call call) const {
  call.check();
  // A proxy looks the name up again, so behind one this is only as good as the answer is steady.
  std::vector<Poco::Net::SocketAddress> addresses;
  if (must_be_public_) addresses = public_addresses_of(url_, call);
  if (proxy_ || !must_be_public_) addresses = addresses_of(proxy_ ? proxy_->url : url_, call);
  try {
    return std::make_unique<Connection>(std::make_unique<Stream>(connect_to_any(addresses, call)));
  } catch (const Error& error) {
    if (error.status != Status::unavailable) throw;
    const std::string cause = fmt::format("cannot connect to {}: {}", describe_first_hop(), error.message);
    if (!error.hint.empty()) throw Error(Status::unavailable, cause, error.hint);
    throw Error(Status::unavailable, cause,
                proxy_ ? fmt::format("Check {}, or list {} in NO_PROXY.", proxy_->variable, url_.host)
                       : "Check that the server is running, and that its url is right.");
  }
}

void Route::open_tunnel(Connection& connection, Endpoint endpoint, Call call) const {
  const std::string target = url_.host_and_port();
  RequestHead head("CONNECT", target);
  head.add_basic("Proxy-Authorization", proxy_->url.userinfo, endpoint);
  Exchange exchange(connection, true);
  try {
    exchange.start(std::move(head).finish(target, 0, 0), {}, call);
  } catch (const Error& error) {
    if (error.status == Status::cancelled || error.status == Status::timeout) throw;
    throw Error(Status::unavailable, fmt::format("{} opened no tunnel: {}", describe_first_hop(), error.message),
                fmt::format("Check that {} names an HTTP proxy.", proxy_->variable));
  }
  if (exchange.head().status / 100 != 2) throw refused_by_proxy(exchange.head().status);
}

// Not Status::rejected, whose HTTP status would be taken for the server's.
Error Route::refused_by_proxy(int status) const {
  return Error(Status::unavailable,
               fmt::format("{} answered {} when asked for {}", describe_first_hop(), status, url_.host_and_port()),
               status == 407
                   ? fmt::format("Give the proxy's credentials: {}=http://user:password@host:port.", proxy_->variable)
                   : fmt::format("If {} can be reached without the proxy, list it in NO_PROXY.", url_.host))
      .at(Stage::connect);
}

std::string Route::describe_first_hop() const {
  if (!proxy_) return url_.host_and_port();
  return fmt::format("the proxy {} ({})", proxy_->url.host_and_port(), proxy_->variable);
}

}  // namespace tenon::http::client
