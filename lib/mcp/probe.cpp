#include "mcp/probe.hpp"

#include <array>
#include <tenon/mcp/protocol.hpp>

#include "base/strings.hpp"

namespace tenon::mcp {

Verdict judge_probe(json::View result) {
  // A server that answers every method with an empty result has not understood this one.
  return contains(result["supportedVersions"].texts(), stateless_revision) ? Verdict::stateless : Verdict::handshake;
}

Verdict judge_probe(const Error& failure, const TransportTraits& transport) {
  const int http = failure.http_status;
  if (http == 408 || http == 429) return Verdict::none;
  // The Java SDK answers a method that it lacks with 500, and a proxy makes 502 of a server that hangs up.
  if (http >= 500) return Verdict::handshake;

  const std::optional<int64_t> number = code_of(failure);
  if (number == code::unsupported_version) {
    const std::vector<std::string> supported = json::View(failure.detail)["data"]["supported"].texts();
    const bool has_handshake = !handshake_revision_named_in(failure).empty();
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
      if (failure.stage == Stage::launch) return Verdict::none;
      if (!transport.per_request_stream) return Verdict::reopen_and_handshake;
      return failure.stage == Stage::connect || failure.stage == Stage::sign_in ? Verdict::none : Verdict::handshake;
    default: return Verdict::none;
  }
}

bool suggests_another_transport(const Error& failure) {
  constexpr std::array refusals_of_a_post{400, 404, 405, 406, 415, 501};
  const bool answered_as_another = failure.status == Status::protocol && failure.http_status / 100 == 2;
  return answered_as_another ||
         (contains(refusals_of_a_post, failure.http_status) && code_of(failure) != code::unsupported_version);
}

std::string_view handshake_revision_named_in(const Error& failure) {
  if (failure.status != Status::remote) return {};
  const std::vector<std::string> supported = json::View(failure.detail)["data"]["supported"].texts();
  for (const std::string_view revision : handshake_revisions) {
    if (contains(supported, revision)) return revision;
  }
  return {};
}

}  // namespace tenon::mcp
