#include "host/calls/caller.hpp"

#include <fmt/core.h>

#include "base/time.hpp"
#include "host/servers/instance_key.hpp"

namespace tenon {

namespace {

std::string laid_over(json::View params, json::View more) {
  json::Object all;
  params.each_member([&](json::View key, json::View value) {
    if (const std::string name = key.text(); !more[name].exists()) all.add(name, value);
  });
  return all.add_members(more).take();
}

}  // namespace

Caller::Caller(const RequestContext& request_context, const config::Server& entry, ServerConnection& connection)
    : options_(request_context.options()),
      relay_(request_context.relay()),
      entry_(entry),
      connection_(connection),
      call_timeout_(options_.timeout.value_or(entry.timeouts.call)),
      max_call_time_(entry.timeouts.max_call),
      in_all_(request_context.call(), max_call_time_),
      without_progress_(in_all_.call(), call_timeout_) {
  if (!relay_) return;
  client_ = relay_->request ? relay_->request : relay_->client.get();
  if (!entry.per_client && !relay_->is_alone) id_ = client_->id();
}

std::string Caller::send(std::string_view method, json::View params) {
  const bool has_more = relay_ && relay_->more_params.raw().size() > 2;
  std::string merged = has_more ? laid_over(params, relay_->more_params) : "";
  if (has_more && relay_->more_params["inputResponses"] && InstanceKey(entry_, relay_).refuses_clients_roots)
    merged = connection_.input().with_configured_roots(json::View(merged));
  try {
    return connection_.send(method, has_more ? json::View(merged) : params, *this,
                            relay_ ? relay_->leave : Relay::Leave::nothing, without_progress_);
  } catch (Error& error) {
    if (error.status == Status::timeout) name_the_limit(error);
    throw;
  }
}

void Caller::notify(std::string_view method, json::View params) noexcept {
  if (method == "notifications/message") return connection_.take_log_message(params, client_);
  if (method != "notifications/progress") return;
  without_progress_.restart(call_timeout_);
  if (client_) return client_->notify(method, params);
  if (!options_.progress) return;
  try {
    options_.progress({params["progress"].number().value_or(0), params["total"].number(), params["message"].text()});
  } catch (const std::exception& error) {
    connection_.log().write(LogLevel::warning, fmt::format("the progress handler failed: {}", error.what()));
  }
}

std::string Caller::ask(std::string_view method, json::View params, Call call) {
  std::string answer =
      client_ ? connection_.input().answer(method, params, client_, call) : connection_.ask(method, params, call);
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
