#include "gateway/input/client_requests.hpp"

#include "gateway/threads.hpp"

namespace tenon::gateway {

Error unanswered(std::string_view method) {
  return {Status::timeout, "the client did not answer " + std::string(method) + " in time (gateway.input_timeout)"};
}

std::string ClientRequests::ask(Channel& channel, std::string_view method, json::View params, Call call,
                                Millis patience) {
  UniqueLock lock(mutex_);
  const int64_t id = ++last_id_;
  const std::optional<Response>& slot = open_[id];
  lock.unlock();

  const ClockPause pause(call);
  const CallScope waiting(call, patience);
  const bool sent = channel.send(mcp::request_text(id, method, params));
  const auto is_settled = [&]() TENON_REQUIRES(mutex_) { return slot || closed_; };
  while (sent && !wait_quietly(CallScope(waiting.call(), keep_alive_pause), mutex_, changed_, is_settled)) {
    if (call.cancelled() || waiting.call().remaining() <= Millis::zero()) break;
    channel.keep_alive();
  }

  lock.lock();
  std::optional<Response> response = std::move(open_.extract(id).mapped());
  const bool is_gone = closed_ || !sent;
  lock.unlock();
  if (response && response->is_error) throw mcp::remote_error(json::View(response->body));
  if (response) return std::move(response->body);
  if (is_gone) throw Error(Status::unavailable, "the client can't be reached for " + std::string(method));
  channel.send(mcp::notification_text("notifications/cancelled", json::Object().add("requestId", id).view()));
  call.check();
  throw unanswered(method);
}

void ClientRequests::take_response(const mcp::Envelope& response) {
  const MutexLock lock(mutex_);
  const auto found = open_.find(response.id.integer().value_or(0));
  if (found == open_.end() || found->second) return;
  const bool is_error = static_cast<bool>(response.error);
  found->second = Response{is_error, std::string((is_error ? response.error : response.result).raw())};
  changed_.notify_all();
}

void ClientRequests::close() {
  const MutexLock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace tenon::gateway
