#pragma once

#include <memory>
#include <string>
#include <tenon/endpoint.hpp>
#include <tenon/json/view.hpp>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon::http::client {

class Stream;

/// The first cause in OpenSSL's queue, which this empties.
std::string openssl_reason();

/// TlsSettings say which certificates a client trusts, and which one it presents.
struct TlsSettings {
  /// From an endpoint's `network`.
  static TlsSettings read(json::View network);

  bool verify = true;
  std::vector<std::string> extra_ca_certs;
  std::string client_cert;
  std::string client_key;
  std::string roots_file;    ///< SSL_CERT_FILE
  std::string roots_folder;  ///< SSL_CERT_DIR

  bool operator==(const TlsSettings&) const = default;
};

/// A TlsClient starts TLS on connections, all with the same settings. It reads no file, and leaves OpenSSL alone, until
/// the first handshake.
class TlsClient {
 public:
  explicit TlsClient(TlsSettings settings);
  ~TlsClient();

  const TlsSettings& settings() const { return settings_; }

  /// Runs the handshake over `plain`, and checks that the certificate is for `host`. Warnings go to `endpoint`.
  std::unique_ptr<Stream> secure(const Stream& plain, std::string_view host, Endpoint endpoint, Call call);

 private:
  struct Context;

  const Context& context(Endpoint endpoint);

  TlsSettings settings_;
  Mutex mutex_;
  std::unique_ptr<Context> context_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::http::client
