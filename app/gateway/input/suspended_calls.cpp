#include "gateway/input/suspended_calls.hpp"

#include <tenon/digest.hpp>
#include <tenon/optional.hpp>

#include "gateway/outgoing/outgoing.hpp"

namespace tenon::gateway {

SuspendedCall::SuspendedCall(const Request& request, std::string_view peer_id)
    : peer_id_(peer_id), params_(request.params.raw()), request_(request) {
  request_.id = {};
  request_.params = json::View(params_);
  request_.meta = request_.params["_meta"];
  request_.cancellation = {};
  if (request.headers) request_.headers = [headers = request.headers()] { return headers; };
}

void SuspendedCall::notify(std::string_view method, json::View params) noexcept {
  constexpr size_t max_notifications = 1024;
  const MutexLock lock(mutex_);
  if (notifications_.size() == max_notifications) notifications_.pop_front();
  notifications_.emplace_back(method, params.raw());
  changed_.notify_all();
}

std::string SuspendedCall::ask(std::string_view method, json::View params, Call call) {
  if (!request_.client->can_answer(method))
    throw Error(Status::unsupported, "the client does not offer " + std::string(method));
  const std::string valid = outgoing::request_params(request_.client->traits().revision, method, params);
  UniqueLock lock(mutex_);
  question_ = {"question-" + std::to_string(++questions_asked_),
               json::Object().add("method", method).add("params", json::View(valid)).take()};
  changed_.notify_all();
  lock.unlock();

  const ClockPause pause(call);
  try_wait_until(CallScope(call, request_.client->traits().input_timeout), mutex_, changed_,
                 [&]() TENON_REQUIRES(mutex_) { return answer_.has_value(); });
  lock.lock();
  question_.reset();
  if (answer_) return engaged(std::exchange(answer_, std::nullopt));
  lock.unlock();
  call.check();
  cancel();  // nobody is coming back for its result either
  throw unanswered(method);
}

void SuspendedCall::run(const Work& work) noexcept {
  const Client::Activity activity(*request_.client);
  const CancelLink to_client(request_.client->ended(), request_.cancellation);
  std::optional<std::string> result;
  std::optional<Error> failure;
  try {
    result = work(request_, *this);
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = Error(Status::internal, error.what());
  }
  const MutexLock lock(mutex_);
  result_ = std::move(result);
  failure_ = std::move(failure);
  changed_.notify_all();
}

std::variant<std::string, SuspendedCall::Question> SuspendedCall::resume(const Request& request, Peer& peer) {
  const CancelLink to_request(request.cancellation, request_.cancellation);
  UniqueLock lock(mutex_);
  if (const json::View answer = question_ ? request.params["inputResponses"][question_->key] : json::View();
      answer.is_object()) {
    answer_ = answer.raw();
    question_.reset();
    changed_.notify_all();
  }
  while (true) {
    lock.unlock();
    wait_until(CallScope(), mutex_, changed_,
               [&]() TENON_REQUIRES(mutex_) { return !notifications_.empty() || question_ || result_ || failure_; });
    lock.lock();
    if (!question_ && !result_ && !failure_ && notifications_.empty()) continue;
    if (notifications_.empty()) break;
    const auto notifications = std::exchange(notifications_, {});
    lock.unlock();
    for (const auto& [method, params] : notifications) peer.notify(method, json::View(params));
    lock.lock();
  }
  if (failure_) throw Error(*failure_);
  if (result_) return std::move(*result_);
  return engaged(question_);
}

std::shared_ptr<SuspendedCall> SuspendedCalls::start(const Request& request, std::string_view peer_id,
                                                     SuspendedCall::Work work) {
  auto call = std::make_shared<SuspendedCall>(request, peer_id);
  workers_.run([this, call, work = std::move(work)] {
    const OnCancel on_closing(closing_.call(), [&] { call->cancel(); });
    call->run(work);
  });
  return call;
}

std::string SuspendedCalls::suspend(std::shared_ptr<SuspendedCall> call, Millis at_most) {
  constexpr size_t ticket_bytes = 16;
  std::string ticket = random_hex(ticket_bytes);
  const MutexLock lock(mutex_);
  if (suspended_.size() >= max_calls) {
    call->cancel();
    throw Error(Status::unavailable, "too many calls are waiting for their clients' answers");
  }
  suspended_.emplace(ticket, Entry{std::move(call), Clock::now() + at_most});
  return ticket;
}

std::shared_ptr<SuspendedCall> SuspendedCalls::take(const std::string& ticket) {
  const MutexLock lock(mutex_);
  if (auto entry = suspended_.extract(ticket)) return std::move(entry.mapped().call);
  throw Error(Status::invalid, "the call that this requestState belongs to is not waiting at this gateway",
              "It has been answered, has expired, or waits at another replica: a server older than 2026-07-28 "
              "that asks questions needs affinity.");
}

size_t SuspendedCalls::size() {
  const MutexLock lock(mutex_);
  return suspended_.size();
}

void SuspendedCalls::expire() {
  const MutexLock lock(mutex_);
  std::erase_if(suspended_, [](const auto& entry) {
    if (Clock::now() < entry.second.until) return false;
    entry.second.call->cancel();
    return true;
  });
}

}  // namespace tenon::gateway
