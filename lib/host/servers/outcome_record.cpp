#include "host/servers/outcome_record.hpp"

#include <algorithm>

namespace tenon {
namespace {

Verdict verdict_on_refusal(const Error& error) {
  const int http = error.http_status;
  if (http == 502 || http == 503) return Verdict::failed;
  if (http >= 500) return Verdict::doubtful;  // one request can cause a 500, or a proxy's 504
  if (error.status == Status::remote) return Verdict::answered;
  const bool is_about_request = http == 400 || http == 413 || http == 422 || http == 429 || http == 431;
  return is_about_request ? Verdict::unrelated : Verdict::doubtful;
}

/// A request could replace the sign-in link that a person has been given, and says nothing of config or trust.
bool may_be_checked(const Error& failure) {
  return failure.status == Status::auth_required ? failure.detail.empty() : is_servers_fault(failure);
}

}  // namespace

Verdict verdict_on(const Error& error) {
  switch (error.status) {
    case Status::remote:
    case Status::rejected: return verdict_on_refusal(error);
    // A 403 asks for a scope that this one request needs.
    case Status::auth_required: return error.http_status == 403 ? Verdict::unrelated : Verdict::failed;
    case Status::unavailable: return error.stage == Stage::connect ? Verdict::failed : Verdict::doubtful;
    case Status::timeout:
    case Status::protocol:
    case Status::session_lost: return Verdict::doubtful;
    default: return Verdict::unrelated;
  }
}

bool is_servers_fault(const Error& error) {
  return error.stage != Stage::config && error.stage != Stage::trust && error.status != Status::cancelled &&
         error.status != Status::auth_required;
}

void OutcomeRecord::failed(Error error, Clock::time_point now) {
  if (error.status == Status::cancelled) return;
  const MutexLock lock(mutex_);
  if (!may_be_checked(error)) {
    check_at_.reset();
  } else if (!check_at_) {
    check_at_ = now + check_pause_;
  }
  failure_ = std::move(error);
  failed_at_ = now;
  has_trouble_ = true;
}

void OutcomeRecord::ask_for_check(Clock::time_point now) {
  const MutexLock lock(mutex_);
  if (failure_) return;
  check_at_ = now;
  has_trouble_ = true;
}

std::optional<Error> OutcomeRecord::failure(Clock::time_point now, bool is_connected) const {
  if (!has_trouble_) return std::nullopt;
  const MutexLock lock(mutex_);
  const bool is_forgotten =
      failure_ && !is_connected && is_servers_fault(*failure_) && now - failed_at_ > fault_lifetime;
  return is_forgotten ? std::nullopt : failure_;
}

bool OutcomeRecord::begin_check(Clock::time_point now) {
  const MutexLock lock(mutex_);
  if (!check_at_ || now < *check_at_) return false;
  check_pause_ = std::min(check_pause_ * 2, longest_check_pause);
  check_at_ = now + check_pause_;
  return true;
}

void OutcomeRecord::clear() {
  const MutexLock lock(mutex_);
  failure_.reset();
  check_at_.reset();
  check_pause_ = first_check_pause;
  has_trouble_ = false;
}

}  // namespace tenon
