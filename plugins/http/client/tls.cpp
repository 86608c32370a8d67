#include "client/tls.hpp"

#include <Poco/Net/Context.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <filesystem>

#include "client/tls_stream.hpp"
#include "os/path.hpp"

namespace tenon::http::client {

std::string openssl_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason ? reason : "OpenSSL gave no reason";
}

namespace {

void trust_file(SSL_CTX* context, const std::string& path, std::string_view setting, Endpoint endpoint) {
  if (SSL_CTX_load_verify_file(context, path.c_str()) == 1) return;
  const std::string reason = openssl_reason();
  X509_LOOKUP* files = X509_STORE_add_lookup(SSL_CTX_get_cert_store(context), X509_LOOKUP_file());
  if (X509_load_cert_file(files, path.c_str(), X509_FILETYPE_ASN1) > 0) return;
  ERR_clear_error();
  endpoint.log(LogLevel::warning, fmt::format("{}: skipped {}, which cannot be read: {}", setting, path, reason));
}

bool has_hashed_certificates(const char* folder) {
  std::error_code missing;
  return std::any_of(std::filesystem::directory_iterator(os::to_path(folder), missing), {},
                     [](const auto& entry) { return entry.path().extension() == ".0"; });
}

void trust_roots(SSL_CTX* context, const TlsSettings& settings, Endpoint endpoint) {
  const char* system_folder = X509_get_default_cert_dir();
  SSL_CTX_load_verify_dir(context, settings.roots_folder.empty() ? system_folder : settings.roots_folder.c_str());
  if (!settings.roots_file.empty()) {
    trust_file(context, settings.roots_file, "SSL_CERT_FILE", endpoint);
  } else if (!settings.roots_folder.empty() || !has_hashed_certificates(system_folder)) {
    // The bundle is parsed whole, which takes 20 ms, while a hashed folder of the same roots is read on demand.
    SSL_CTX_load_verify_file(context, X509_get_default_cert_file());
    ERR_clear_error();
  }
  for (const std::string& path : settings.extra_ca_certs) trust_file(context, path, "tls.extra_ca_certs", endpoint);
  // A listed intermediate is trusted without its root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
}

void use_client_certificate(SSL_CTX* context, const TlsSettings& settings) {
  if (SSL_CTX_use_certificate_chain_file(context, settings.client_cert.c_str()) != 1) {
    throw Error(Status::invalid,
                fmt::format("cannot use the client certificate {}: {}", settings.client_cert, openssl_reason()),
                "Set tls.client_cert to a PEM file with the certificate, followed by any intermediates.");
  }
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });  // never prompt
  const std::string& key = settings.client_key.empty() ? settings.client_cert : settings.client_key;
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw Error(Status::invalid, fmt::format("cannot use the client key in {}: {}", key, openssl_reason()),
                "Set tls.client_key to a PEM file with the certificate's private key, with no passphrase.");
  }
}

}  // namespace

TlsSettings TlsSettings::read(json::View network) {
  const json::View tls = network["tls"];
  const json::View environment = network["environment"];
  return {.verify = tls["verify"].flag(true),
          .extra_ca_certs = tls["extra_ca_certs"].texts(),
          .client_cert = tls["client_cert"].text(),
          .client_key = tls["client_key"].text(),
          .roots_file = environment["SSL_CERT_FILE"].text(),
          .roots_folder = environment["SSL_CERT_DIR"].text()};
}

struct TlsClient::Context {
  Poco::Net::Context::Ptr poco;
};

TlsClient::TlsClient(TlsSettings settings) : settings_(std::move(settings)) {}
TlsClient::~TlsClient() = default;

const TlsClient::Context& TlsClient::context(Endpoint endpoint) {
  using PocoContext = Poco::Net::Context;
  const MutexLock lock(mutex_);
  if (context_) return *context_;

  PocoContext::Params params;
  params.verificationMode = settings_.verify ? PocoContext::VERIFY_STRICT : PocoContext::VERIFY_NONE;
  params.cipherList = "HIGH:!aNULL:!PSK:!SRP";
  // Poco's own list starts with X448, which costs most servers a second round trip.
  params.ecdhCurve = "X25519:P-256:P-384:P-521:X448";
  PocoContext::Ptr made = new PocoContext(PocoContext::TLS_CLIENT_USE, params);
  SSL_CTX* context = made->sslContext();
  ERR_clear_error();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  TlsStream::prepare(*made, settings_.verify);
  if (settings_.verify) trust_roots(context, settings_, endpoint);
  if (!settings_.client_cert.empty()) use_client_certificate(context, settings_);
  context_ = std::make_unique<Context>(Context{made});
  return *context_;
}

std::unique_ptr<Stream> TlsClient::secure(const Stream& plain, std::string_view host, Endpoint endpoint, Call call) {
  return TlsStream::connect(plain, context(endpoint).poco, host, call);
}

}  // namespace tenon::http::client
