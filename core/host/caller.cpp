#include "host/caller.hpp"

#include <fmt/core.h>

namespace tenon {

Caller::Caller(const Errand& errand, const config::Timeouts& timeouts, Link& link)
    : options_(errand.options()),
      link_(link),
      call_timeout_(options_.timeout.value_or(timeouts.call)),
      max_call_time_(timeouts.max_call),
      in_all_(errand.call(), max_call_time_),
      without_progress_(in_all_.call(), call_timeout_) {}

void Caller::notify(std::string_view method, json::View params) noexcept {
  if (method != "notifications/progress") return;
  without_progress_.restart(call_timeout_);
  if (!options_.progress) return;
  try {
    options_.progress({params["progress"].number().value_or(0), params["total"].number(), params["message"].text()});
  } catch (const std::exception& error) {
    link_.endpoint().log(LogLevel::warning, fmt::format("the progress handler failed: {}", error.what()));
  }
}

std::string Caller::ask(std::string_view method, json::View params, Call call) {
  std::string answer = link_.ask(method, params, call);
  without_progress_.restart(call_timeout_);
  return answer;
}

void Caller::name_the_limit(Error& error) const {
  if (in_all_.expired()) {
    error.message = fmt::format("timed out: no result within {} in all (max_call_time)", in_seconds(max_call_time_));
    error.hint = "The call was cancelled, but may have run. Raise max_call_time if it needs longer.";
  } else if (without_progress_.expired()) {
    error.message = fmt::format("timed out: no result or progress for {} (call_timeout)", in_seconds(call_timeout_));
    error.hint = "The call was cancelled, but may have run. Raise call_timeout, or pass --timeout, if it needs longer.";
  }
}

}  // namespace tenon
