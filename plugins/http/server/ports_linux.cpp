#include <Poco/Net/DNS.h>
#include <Poco/Net/StreamSocketImpl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>
#include <tenon/http_syntax.hpp>

#include "server/ports.hpp"

namespace tenon::http::server {
namespace {

using Poco::Net::IPAddress;

std::vector<IPAddress> addresses_to_bind(const std::string& host) {
  if (equal_ignoring_case(host, "localhost")) return {IPAddress("127.0.0.1"), IPAddress("::1")};
  if (host == "::") return {IPAddress(IPAddress::IPv4), IPAddress(IPAddress::IPv6)};
  if (IPAddress address; IPAddress::tryParse(host, address)) return {address};
  try {
    return Poco::Net::DNS::hostByName(host).addresses();
  } catch (const Poco::Exception&) {
    throw Error(Status::unavailable, fmt::format("cannot listen on {}: the name has no address", host),
                "Set host to an address of this machine, such as 127.0.0.1.");
  }
}

/// Adds a socket to `sockets` and returns 0, or returns errno. Poco's own would be inherited by a child process.
int add_listening_socket(const Poco::Net::SocketAddress& address, std::vector<Poco::Net::Socket>& sockets) {
  const int descriptor = ::socket(address.af(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor < 0) return errno;
  Poco::Net::StreamSocket socket(new Poco::Net::StreamSocketImpl(descriptor));
  socket.setReuseAddress(true);
  if (address.af() == AF_INET6) socket.setOption(IPPROTO_IPV6, IPV6_V6ONLY, 1);
  if (::bind(descriptor, address.addr(), address.length()) != 0 || ::listen(descriptor, SOMAXCONN) != 0) return errno;
  sockets.push_back(socket);
  return 0;
}

/// As above, for all that exist. If one is taken, its owner would get some of the clients, so that is a failure.
int add_listening_sockets(std::span<const IPAddress> addresses, uint16_t port,
                          std::vector<Poco::Net::Socket>& sockets) {
  for (const IPAddress& address : addresses) {
    const int code = add_listening_socket({address, sockets.empty() ? port : sockets[0].address().port()}, sockets);
    if (code != 0 && code != EADDRNOTAVAIL && code != EAFNOSUPPORT) return code;
  }
  return sockets.empty() ? EADDRNOTAVAIL : 0;
}

}  // namespace

std::vector<Poco::Net::Socket> open_ports(const std::string& host, uint16_t port) {
  const std::vector<IPAddress> addresses = addresses_to_bind(host);
  for (int tries_left = port == 0 ? 8 : 1;;) {
    std::vector<Poco::Net::Socket> sockets;
    const int code = add_listening_sockets(addresses, port, sockets);
    if (code == 0) return sockets;
    if (code == EADDRINUSE && --tries_left > 0) continue;
    throw Error(Status::unavailable,
                fmt::format("cannot listen on {} port {}: {}", host, port, std::generic_category().message(code)),
                code == EADDRNOTAVAIL ? "Set host to an address of this machine, such as 127.0.0.1."
                : code == EADDRINUSE  ? "Choose another port, or stop the program that uses this one."
                                      : "Choose another port.");
  }
}

}  // namespace tenon::http::server
