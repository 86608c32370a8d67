// Connection::Exchange: sending one request and waiting for its result.
#include <tenon/mcp/protocol.hpp>
#include <tenon/misnamed_members.hpp>
#include <tenon/optional.hpp>
#include <utility>

#include "mcp/connection.hpp"

namespace tenon::mcp {
namespace {

constexpr size_t max_inbox_size = 1024;
constexpr Millis time_to_send_a_cancellation = std::chrono::seconds(2);

/// Returns the JSON-RPC error in the body of an HTTP refusal, or `error` itself if there is none.
Error unwrap_json_rpc_error(Error error) {
  const Envelope body{json::View(error.detail)};
  if (error.status != Status::rejected || !body.error["code"].is_number() || !json::is_valid(error.detail))
    return error;
  Error remote = remote_error(body.error, error.http_status);
  remote.not_run = remote.not_run || error.not_run;
  remote.hint = std::move(error.hint);
  return remote;
}

/// Some servers send a failed tool's result with an HTTP error status.
bool is_result_for(int64_t id, const Error& refusal) {
  const Envelope body{json::View(refusal.detail)};
  return refusal.status == Status::rejected && !refusal.not_run && body.id.integer() == id &&
         error_flag_of(body.result).flag() && json::is_valid(refusal.detail);
}

}  // namespace

Connection::Exchange::Exchange(Connection& connection, const Request& request)
    : connection_(connection), request_(request) {
  const MutexLock lock(connection_.mutex_);
  id_ = ++connection_.last_id_;
  connection_.in_flight_.emplace(id_, this);
}

Connection::Exchange::~Exchange() {
  const MutexLock lock(connection_.mutex_);
  connection_.in_flight_.erase(id_);
  for (std::string& unread : inbox_) {
    if (Envelope(json::View(unread)).is_request()) connection_.queue_for_owner(std::move(unread));
  }
}

std::string Connection::Exchange::params_text() const {
  // The id doubles as the progress token, so no caller's token can clash with another's.
  const json::View given = request_.params["_meta"];
  json::Object all;
  all.add_members(
      given, {"progressToken", meta::protocol_version, meta::client_info, meta::client_capabilities, meta::log_level});
  all.add_if(request_.caller != nullptr, "progressToken", id_);
  // A relayed client's `_meta` overrides Tenon's, except for the revision.
  const json::View own(connection_.request_meta_);
  if (!given) {
    all.add_members(own);
  } else {
    own.each_member([&](json::View key, json::View ours) {
      const std::string name = key.text();
      const json::View theirs = name == meta::protocol_version ? json::View() : given[name];
      all.add(name, theirs ? theirs : ours);
    });
  }
  return json::Object().add_members(request_.params, {"_meta"}).add_if(!all.empty(), "_meta", all).take();
}

void Connection::Exchange::send(Call call) {
  const std::string params = params_text();
  const std::string text = request_text(id_, request_.method, json::View(params));
  std::string name;
  for (const std::string_view key : {"name", "uri", "taskId"}) {
    if (const json::View value = request_.params[key]; value.is_string()) {
      name = value.text();
      break;
    }
  }

  const tenon_receiver reply{sizeof(tenon_receiver), this,
                             [](void* ctx, tenon_str message) noexcept -> int32_t {
                               return static_cast<Exchange*>(ctx)->on_reply(bridge::from_abi(message)) ? 1 : 0;
                             },
                             [](void*, tenon_status, const tenon_failure*) noexcept {}};
  sending_ = call;
  std::optional<Error> failure;
  try {
    connection_.send({Message::Kind::request, text, request_.method, name, {}, false, request_.header_params},
                     Receiver(&reply), call);
    if (!connection_.traits_.per_request_stream) return;
  } catch (Error& error) {
    if (is_result_for(id_, error)) connection_.receive(error.detail, this);
    failure = unwrap_json_rpc_error(std::move(error));
  }
  const MutexLock lock(connection_.mutex_);
  // The transport knows best whether this request got out, even if the connection has been lost since.
  if (failure && (!has_ended() || failure->not_run)) throw std::move(*failure);
  fail(Error(Status::unavailable, "the server ended its response without an answer"));
}

bool Connection::Exchange::on_reply(std::string_view message) noexcept {
  connection_.receive(message, this);
  // Progress that came on another stream must not wait until the transport lets go of this thread.
  UniqueLock lock(connection_.mutex_);
  if (inbox_.empty()) return has_ended();
  const std::list<std::string> inbox = std::exchange(inbox_, {});
  lock.unlock();
  for (const std::string& queued : inbox)
    connection_.handle(Envelope(json::View(queued)), *request_.caller, engaged(sending_));
  lock.lock();
  return has_ended();
}

void Connection::Exchange::serve_until_ended(Call call) {
  for (;;) {
    std::string queued;
    wait_until(call, connection_.mutex_, changed_, [&]() TENON_REQUIRES(connection_.mutex_) {
      if (inbox_.empty()) return has_ended();
      queued = std::move(inbox_.front());
      inbox_.pop_front();
      return true;
    });
    if (queued.empty()) return;
    connection_.handle(Envelope(json::View(queued)), *request_.caller, call);
    call.check();  // or a flood of messages would outlast any deadline
  }
}

bool Connection::Exchange::ends_within(Millis timeout, Call call) {
  try {
    serve_until_ended(CallScope(call, timeout));
    return true;
  } catch (const Error&) {
    call.check();
    return false;
  }
}

std::string Connection::Exchange::result(Call call) {
  serve_until_ended(call);
  const MutexLock lock(connection_.mutex_);
  if (error_) throw Error(*error_);
  return std::move(engaged(result_));
}

void Connection::Exchange::cancel(std::string_view reason) noexcept {
  // On such a connection, closing the request's stream is the cancellation.
  if (connection_.traits_.per_request_stream && connection_.is_stateless()) return;
  try {
    json::Object params;
    params.add("requestId", id_).add("reason", reason);
    connection_.notify("notifications/cancelled", params.view(), CallScope(time_to_send_a_cancellation));
  } catch (const Error&) {
    // The server can no longer be reached.
  }
}

void Connection::Exchange::fail(Error error) {
  if (has_ended()) return;
  error_ = std::move(error);
  changed_.notify_one();
}

bool Connection::Exchange::post(json::View message) {
  if (inbox_.size() >= max_inbox_size) return false;
  inbox_.emplace_back(message.raw());
  changed_.notify_one();
  return true;
}

}  // namespace tenon::mcp
