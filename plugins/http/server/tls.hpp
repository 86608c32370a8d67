#pragma once

#include <openssl/types.h>

#include <memory>

#include "client/stream.hpp"
#include "server/settings.hpp"

namespace tenon::http::server {

/// A TlsServer holds a listener's certificate, and starts TLS on the connections that it accepts.
class TlsServer {
 public:
  /// Reads the certificate and its key.
  explicit TlsServer(const Settings& settings);

  /// Runs the handshake. The result is for one thread at a time.
  std::unique_ptr<client::Stream> accept(Poco::Net::StreamSocket socket, Call call) const;

 private:
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace tenon::http::server
