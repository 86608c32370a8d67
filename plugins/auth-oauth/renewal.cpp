#include "renewal.hpp"

#include "machine_grants.hpp"
#include "refusals.hpp"
#include "registration.hpp"
#include "token_endpoint.hpp"

namespace tenon::oauth {
namespace {

/// Gives nothing if the refresh token is dead, and then takes it out of `record`, which holds `old`.
std::optional<Grant> refresh(const Context& context, Record& record, Grant& old, Call call) {
  const Reply reply =
      request_token(context, old.terms, {{"grant_type", "refresh_token"}, {"refresh_token", old.refresh_token}}, call);
  if (!has_token(reply)) {
    const RefreshRefusal refusal = judge_refresh_refusal(reply, old.terms.client);
    Error error = token_refusal(context, old.terms.client, reply);
    if (refusal == RefreshRefusal::temporary) {
      throw Error(Status::unavailable, error.message,
                  "Try again later. If this lasts, sign in afresh. " + context.login_hint());
    }
    if (refusal == RefreshRefusal::settings) throw Error(std::move(error));
    context.endpoint.log(LogLevel::info, "the refresh token is no longer accepted: " + reply.summary());
    if (refusal == RefreshRefusal::dead_client) forget_registration(record, old.terms.client);
    old.refresh_token.clear();
    return std::nullopt;
  }
  Grant grant = read_grant(context, old.terms, reply);
  if (grant.refresh_token.empty()) grant.refresh_token = old.refresh_token;
  return grant;
}

}  // namespace

Renewal renew(const Context& context, const Grant* stale, Call call) {
  const Vault::Lock lock = context.vault.lock(context.endpoint, call);
  Record record = context.load(call);
  if (!record.grant) return {};
  Grant& stored = *record.grant;
  if ((!stale || !stale->is_same_as(stored)) && !stored.has_expired()) return {std::move(stored), false};

  std::optional<Grant> grant;
  // The answer to a refresh holds the only copy of the next refresh token, so cancelling must not lose it.
  const CallScope to_the_end(std::chrono::seconds(30));
  if (!context.settings.needs_person()) {
    grant = obtain_machine_grant(context, stored.terms, call);
  } else if (stored.refresh_token.empty()) {
    return {};
  } else {
    call.check();
    // A refresh token may count only once, so it is not spent unless the vault has room for its successor.
    // Saving the record as it is has that room set aside.
    context.save_unsaved(call);
    context.save(record, call);
    grant = refresh(context, record, stored, to_the_end);
  }
  grant ? context.save_successor(std::move(record), *grant) : context.save(record, CallScope());
  return {std::move(grant), true};
}

}  // namespace tenon::oauth
