#include "mcp/probe.hpp"

#include <tenon/mcp/protocol.hpp>

#include "support/strings.hpp"

namespace tenon::mcp {

Verdict judge_probe(json::View result) {
  // A server that answers every method with an empty result has not understood this one.
  return contains(result["supportedVersions"].texts(), stateless_revision) ? Verdict::stateless : Verdict::handshake;
}

Verdict judge_probe(const Error& failure, const TransportTraits& transport) {
  const int http = failure.http_status;
  if (http >= 500 || http == 408 || http == 429) return Verdict::none;

  const std::optional<int64_t> number = code_of(failure);
  if (number == code::unsupported_version) {
    const std::vector<std::string> supported = json::View(failure.detail)["data"]["supported"].texts();
    const bool has_handshake = std::any_of(supported.begin(), supported.end(), [](const std::string& revision) {
      return contains(handshake_revisions, revision);
    });
    return has_handshake && !contains(supported, stateless_revision) ? Verdict::handshake : Verdict::stateless;
  }
  if (number == code::header_mismatch || number == code::missing_capability) return Verdict::stateless;

  switch (failure.status) {
    case Status::remote:
    case Status::protocol: return Verdict::handshake;
    // With a status, a credential was sent, and a front door may merely dislike the method.
    case Status::auth_required: return http == 0 ? Verdict::none : Verdict::handshake;
    case Status::rejected: return http >= 300 && http < 400 ? Verdict::none : Verdict::handshake;
    case Status::unavailable:
      return transport.per_request_stream || failure.stage == Stage::launch ? Verdict::none
                                                                            : Verdict::reopen_and_handshake;
    default: return Verdict::none;
  }
}

bool suggests_another_transport(const Error& failure) {
  const int http = failure.http_status;
  return (http == 400 || http == 404 || http == 405) && code_of(failure) != code::unsupported_version;
}

}  // namespace tenon::mcp
