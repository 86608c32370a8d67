// Core links no TLS library, so these checks look only at what kind of file each is.
#include <fmt/core.h>

#include "admin/doctor/checks.hpp"
#include "base/files.hpp"
#include "base/strings.hpp"
#include "config/gateway.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace tenon::doctor {
namespace {

enum class Holds { authorities, certificate, key };

/// Empty if the file will do.
std::string flaw_of(const std::string& path, Holds holds) {
  constexpr size_t max_bytes = size_t{16} << 20U;
  constexpr char der_sequence = 0x30;
  if (!os::file_stamp(os::to_path(path))) return "is missing, or is not a file";
  const std::string text = files::read(os::to_path(path), max_bytes).value_or("");
  const auto has = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
  if (holds != Holds::key) {
    const bool may_be_der = holds == Holds::authorities && text.starts_with(der_sequence);
    return has("CERTIFICATE-----") || may_be_der ? "" : "holds no certificate";
  }
  if (has("BEGIN ENCRYPTED PRIVATE KEY") || has("Proc-Type: 4,ENCRYPTED")) return "has a passphrase";
  return has("PRIVATE KEY-----") ? "" : "holds no private key";
}

void check_tls_file(const std::string& subject, std::string_view setting, const std::string& path, Holds holds,
                    Report& report) {
  if (path.empty() || path.find("${") != std::string::npos) return;  // an unset variable is a finding of its own
  report.attempt(subject, [&] {
    const std::string flaw = flaw_of(path, holds);
    if (flaw.empty()) return;
    report.error(subject, fmt::format("{}: {} {}", setting, path, flaw),
                 fmt::format("Set {} to a PEM file with {}.", setting,
                             holds == Holds::key ? "the unencrypted key" : "the certificate"));
  });
}

}  // namespace

void check_tls_files(const std::string& subject, const config::Tls& tls, const config::Tls& checked, Report& report) {
  for (const std::string& path : tls.extra_ca_certs.value_or(std::vector<std::string>())) {
    if (checked.extra_ca_certs && contains(*checked.extra_ca_certs, path)) continue;
    check_tls_file(subject, "tls.extra_ca_certs", path, Holds::authorities, report);
  }
  const std::string certificate = tls.client_cert.value_or("");
  if (certificate.empty() || (tls.client_cert == checked.client_cert && tls.client_key == checked.client_key)) return;
  check_tls_file(subject, "tls.client_cert", certificate, Holds::certificate, report);
  if (tls.client_key || os::file_stamp(os::to_path(certificate)))
    check_tls_file(subject, "tls.client_key", tls.client_key.value_or(certificate), Holds::key, report);
}

void check_shared_tls_files(const Context& context, Report& report) {
  check_tls_files("tls", context.config.tls, {}, report);
  check_tls_file("tls", "SSL_CERT_FILE", context.environment.get("SSL_CERT_FILE").value_or(""), Holds::authorities,
                 report);
  report.attempt("config", [&] {
    const GatewaySettings gateway = config::resolve_gateway(context.config.gateway, context.environment);
    check_tls_file("tls", "gateway.tls.cert", os::to_utf8(gateway.tls_cert), Holds::certificate, report);
    check_tls_file("tls", "gateway.tls.key", os::to_utf8(gateway.tls_key), Holds::key, report);
  });
}

}  // namespace tenon::doctor
