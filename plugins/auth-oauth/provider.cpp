#include "provider.hpp"

#include <fmt/core.h>

#include <tenon/sdk/http_response.hpp>

#include "code_flow.hpp"
#include "device_flow.hpp"
#include "dpop.hpp"
#include "machine_grants.hpp"
#include "registration.hpp"
#include "renewal.hpp"
#include "token_endpoint.hpp"

namespace tenon::oauth {
namespace {

constexpr int max_step_ups = 2;
constexpr int64_t early_renewal_pause_ms = 10'000;
constexpr int64_t refusal_memory_ms = 30'000;

/// What has been tried for the request that this thread is making. A provider hears of no success, but a
/// retry is the next thing that the same thread authorizes.
struct RequestHistory {
  bool retry_is_next = false;
  bool has_new_token = false;
  int step_ups = 0;
};
thread_local RequestHistory request_history;

/// Whatever stops a sign-in, one is still needed. The user's own doing and the host's faults keep their kind.
template <class Step>
auto as_sign_in(Step step) {
  try {
    return step();
  } catch (Error& error) {
    const Status status = error.status;
    if (status == Status::unavailable || status == Status::rejected || status == Status::protocol ||
        status == Status::too_large) {
      error.status = Status::auth_required;
      error = std::move(error).with_detail({});
    }
    if (error.stage != Stage::config) error.stage = Stage::sign_in;
    error.not_run = true;
    throw;
  }
}

/// A renewal that cannot be had now is no reason to sign in again.
Error failed_renewal(Error error) {
  error.message = "could not renew the token: " + error.message;
  if (error.status == Status::rejected) error.status = Status::unavailable;
  if (error.stage != Stage::config) error.stage = Stage::sign_in;
  return std::move(error).with_detail({}).before_it_ran();
}

}  // namespace

Provider::Provider(const sdk::Setup& setup) : context_(setup) { adopt(context_.load(setup.call).grant, false); }

Provider::TokenPtr Provider::current() const {
  const MutexLock lock(mutex_);
  return token_;
}

Provider::TokenPtr Provider::adopt(std::optional<Grant> grant, bool is_new) {
  const MutexLock lock(mutex_);
  if (!grant) return token_ = nullptr;
  if (token_ && token_->grant.is_same_as(*grant)) return token_;
  auto token = std::make_shared<Token>();
  if (grant->is_dpop) token->dpop_key.emplace(SigningKey::from_pem(grant->terms.dpop_key));
  token->grant = std::move(*grant);
  token->generation = ++last_generation_;
  token->is_new = is_new;
  return token_ = std::move(token);
}

Credentials Provider::authorize(std::string_view method, std::string_view url, Call call) {
  if (!std::exchange(request_history.retry_is_next, false)) request_history = {};
  TokenPtr token = current();
  if (token && token->grant.is_due()) token = renewed_in_time(token, call);
  if (!token) return {};
  const std::string& access_token = token->grant.access_token;
  const std::optional<SigningKey>& key = token->dpop_key;
  if (!key) return {{{"Authorization", "Bearer " + access_token}}, token->generation};

  UniqueLock lock(mutex_);
  const std::string nonce = dpop_nonce_;
  lock.unlock();
  return {{{"Authorization", "DPoP " + access_token}, {"DPoP", dpop_proof(*key, method, url, nonce, access_token)}},
          token->generation};
}

Provider::TokenPtr Provider::renewed_in_time(const TokenPtr& token, Call call) {
  // While the token lasts, one request tries to renew it and the others go on.
  int64_t next = token->next_early_renewal;
  if (!token->grant.has_expired() && (now_ms() < next || !token->next_early_renewal.compare_exchange_strong(
                                                             next, now_ms() + early_renewal_pause_ms))) {
    return token;
  }
  try {
    Renewal renewal = renew(context_, &token->grant, call);
    if (!renewal.grant && !token->grant.has_expired()) return token;
    request_history.has_new_token = renewal.grant && renewal.is_new;
    return adopt(std::move(renewal.grant), renewal.is_new);
  } catch (const Error& error) {
    if (token->grant.has_expired() || error.status == Status::cancelled) throw failed_renewal(error);
    context_.endpoint.log(LogLevel::info, "could not renew the token early: " + error.message);
    return token;
  }
}

bool Provider::challenge(const Challenge& challenge, Call call) {
  const Demand demand = as_sign_in([&] { return Demand::of(challenge.headers); });
  if (!demand.dpop_nonce.empty()) {
    const MutexLock lock(mutex_);
    dpop_nonce_ = demand.dpop_nonce;
  }
  const bool lacks_scope = demand.error == "insufficient_scope";
  if (challenge.http_status != 401 && !lacks_scope) return false;

  const TokenPtr token = current();
  bool retry = true;
  if (token && token->generation != challenge.generation) {
    request_history.has_new_token = token->is_new;
  } else if (token && demand.error == "use_dpop_nonce") {
    retry = token->dpop_key && !demand.dpop_nonce.empty();
  } else {
    retry = token && lacks_scope ? answer_lack_of_scope(token, demand, call) : answer_unauthorized(token, demand, call);
  }
  return request_history.retry_is_next = retry;
}

bool Provider::answer_unauthorized(const TokenPtr& sent, const Demand& demand, Call call) {
  const bool was_new = sent && (request_history.has_new_token || now_ms() < sent->refusals_stand_until);
  if (!was_new) {
    try {
      if (Renewal renewal = renew(context_, sent ? &sent->grant : nullptr, call); renewal.grant) {
        request_history.has_new_token = adopt(std::move(renewal.grant), renewal.is_new)->is_new;
        return true;
      }
    } catch (const Error& error) {
      throw failed_renewal(error).with_detail({}, sent && error.status == Status::auth_required ? 401 : 0);
    }
  }
  return as_sign_in([&] {
    const std::optional<Discovery> found = discover(context_, demand, call);
    if (!found) return false;
    // Another token would fare no better, unless the server has moved to another issuer.
    if (was_new && found->authority.issuer == sent->grant.terms.client.authority.issuer) {
      if (request_history.has_new_token) sent->refusals_stand_until = now_ms() + refusal_memory_ms;
      throw refused_though_new(demand);
    }
    sign_in(sent, *found, scopes_to_ask(*found, demand, call), sent ? 401 : 0, call);
    return true;
  });
}

bool Provider::answer_lack_of_scope(const TokenPtr& sent, const Demand& demand, Call call) {
  return as_sign_in([&] {
    std::optional<Grant> stored = context_.load(call).grant;
    if (stored && !stored->is_same_as(sent->grant) && stored->terms.scopes.covers(demand.scopes)) {
      adopt(std::move(stored), false);
      return true;
    }
    // Asking for the same again would get the same.
    const Scopes& asked = sent->grant.terms.scopes;
    if (asked.covers(demand.scopes) || ++request_history.step_ups > max_step_ups) return false;
    const std::optional<Discovery> found = discover(context_, demand, call);
    if (found) sign_in(sent, *found, scopes_to_ask(*found, demand, call).with(asked).with(demand.scopes), 403, call);
    return found.has_value();
  });
}

Error Provider::refused_though_new(const Demand& demand) const {
  const std::string why = sdk::one_line(demand.description.empty() ? demand.error : demand.description);
  return Error(
             Status::auth_required,
             "the server refused a token that was just issued" + (why.empty() ? why : ": " + why),
             "The provider may need `auth.audience`, `auth.resource` or other `auth.scopes`. " + context_.login_hint())
      .with_detail({}, 401);
}

Scopes Provider::scopes_to_ask(const Discovery& found, const Demand& demand, Call call) const {
  Scopes scopes = context_.settings.scopes;
  if (scopes.empty()) scopes = demand.scopes.empty() ? found.resource_scopes : demand.scopes;
  // What a step-up has won, or is waiting for, is not given up.
  const Record record = context_.load(call);
  const auto keep_those_of = [&](const Terms& terms) {
    if (terms.client.authority.issuer == found.authority.issuer) scopes = terms.scopes.with(scopes);
  };
  if (record.pending && now_ms() < record.pending->expires_at) keep_those_of(record.pending->terms);
  if (record.grant) keep_those_of(record.grant->terms);
  return scopes;
}

void Provider::sign_in(const TokenPtr& sent, const Discovery& found, const Scopes& scopes, int refused_with,
                       Call call) {
  const bool needs_person = context_.settings.needs_person();
  if (needs_person && !context_.interaction.is_person_present(call))
    throw nobody_present(found, scopes, refused_with, call);

  UniqueLock lock(mutex_);
  const std::shared_ptr<const Error> earlier_failure = last_failure_;
  lock.unlock();
  const auto turn = [&] {
    if (!needs_person) return signing_in_.take(call);
    const ClockPause pause(call);  // whoever has the turn is waiting for the person
    return signing_in_.take(call);
  }();

  request_history.has_new_token = true;
  lock.lock();
  if (token_ && token_ != sent) return;
  if (last_failure_ != earlier_failure) throw Error(*last_failure_);
  lock.unlock();
  try {
    keep(obtain(found, scopes, false, call));
  } catch (const Error& error) {
    lock.lock();
    if (error.status == Status::auth_required) last_failure_ = std::make_shared<Error>(error);
    throw;
  }
}

Grant Provider::obtain(const Discovery& found, const Scopes& scopes, bool by_device, Call call) const {
  if (!context_.settings.needs_person()) {
    Terms terms;
    context_.update(call, [&](Record& record) { terms = settle_terms(context_, record, found, scopes, {}, call); });
    return obtain_machine_grant(context_, terms, call);
  }
  if (!context_.interaction.is_person_present(call)) throw nobody_present(found, scopes, 0, call);
  if (by_device || context_.settings.grant == GrantType::device_code)
    return sign_in_with_device(context_, found, scopes, call);
  return sign_in_with_browser(context_, found, scopes, call);
}

Error Provider::nobody_present(const Discovery& found, const Scopes& scopes, int refused_with, Call call) const {
  std::string cause = "a sign-in is needed";
  if (refused_with == 401) cause = "the stored token was refused, so a sign-in is needed";
  if (refused_with == 403) cause = "a sign-in is needed for more scopes: " + sdk::one_line(scopes.text());
  const bool has_url = context_.settings.grant == GrantType::authorization_code;
  return context_.sign_in_needed(std::move(cause))
      .with_detail(has_url ? begin_pending_sign_in(context_, found, scopes, call) : "", refused_with);
}

void Provider::keep(Grant grant) {
  context_.update(CallScope(std::chrono::minutes(1)), [&](Record& record) {
    record.identity = context_.identity;
    record.client = grant.terms.client;
    record.grant = grant;
    record.pending.reset();
  });
  adopt(std::move(grant), true);
}

void Provider::login(json::View wishes, Call call) {
  as_sign_in([&] {
    const auto turn = signing_in_.take(call);
    if (wishes["callback"]) return keep(finish_pending_sign_in(context_, wishes["callback"].text(), call));
    const Demand demand = ask_for_demand(context_, call);
    const std::optional<Discovery> found = discover(context_, demand, call);
    if (!found) {
      throw Error(Status::auth_required, "the server shows no sign of OAuth: it has no metadata for it",
                  "If it takes a token, put that in `headers`. If it does use OAuth, set `auth: oauth`.");
    }
    keep(obtain(*found, scopes_to_ask(*found, demand, call), wishes["device"].flag(), call));
  });
}

void Provider::logout(Call call) {
  Vault::Lock lock = context_.vault.lock(context_.endpoint, call);
  const Record record = context_.stored(call);
  context_.vault.write(context_.endpoint, {}, call);
  lock.reset();
  adopt(std::nullopt, false);
  if (record.grant) revoke(context_, *record.grant, call);
}

void Provider::check(Call /*call*/) {
  const TokenPtr token = current();
  if (token && token->grant.has_expired() && token->grant.refresh_token.empty() && context_.settings.needs_person())
    throw context_.sign_in_needed("the sign-in has expired, and can't be refreshed").at(Stage::sign_in);
}

}  // namespace tenon::oauth
