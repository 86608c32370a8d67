// Connection::Exchange: sending one request and waiting for its result.
#include <tenon/misnamed_members.hpp>
#include <tenon/optional.hpp>
#include <utility>

#include "mcp/connection.hpp"
#include "mcp/memory.hpp"
#include "mcp/message_text.hpp"

namespace tenon::mcp {
namespace {

constexpr size_t max_inbox_size = 1024;
constexpr size_t max_inbox_bytes = size_t{4} << 20U;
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

[[noreturn, gnu::noinline]] void throw_copy_of(const Error& error) { throw Error(error); }

}  // namespace

Connection::Exchange::Exchange(Connection& connection, const Request& request)
    : connection_(connection), request_(request) {
  const MutexLock lock(connection_.mutex_);
  id_ = ++connection_.last_id_;
  const auto entry = connection_.in_flight_.emplace_hint(connection_.in_flight_.end(), id_, this);
  if (!request.caller || connection_.traits_.per_request_stream) return;
  try {
    running_ = connection_.running_calls_.add(request.caller->id(), this);
  } catch (...) {
    connection_.in_flight_.erase(entry);
    throw;
  }
}

Connection::Exchange::~Exchange() {
  const MutexLock lock(connection_.mutex_);
  connection_.in_flight_.erase(id_);
  if (running_) connection_.running_calls_.remove(*running_);
  while (!inbox_.empty()) {
    const std::string unread = inbox_.pop();
    unless_out_of_memory([&]() TENON_NO_THREAD_SAFETY_ANALYSIS {
      if (Envelope(json::View(unread)).is_request()) connection_.queue_for_owner(unread);
    });
  }
}

void Connection::Exchange::send(Call call) {
  const RequestText request(id_, request_, json::View(connection_.request_meta_));
  const tenon_receiver reply{sizeof(tenon_receiver), this,
                             [](void* ctx, tenon_str message) noexcept -> int32_t {
                               return static_cast<Exchange*>(ctx)->on_reply(bridge::from_abi(message)) ? 1 : 0;
                             },
                             [](void*, tenon_status, const tenon_failure*) noexcept {}};
  sending_ = call;
  try {
    connection_.send(
        {Message::Kind::request, request.text, request_.method, request.name, {}, false, request_.header_params},
        Receiver(&reply), call);
  } catch (Error& error) {
    return on_send_failure(error);
  }
  if (connection_.traits_.per_request_stream) on_end_of_stream();
}

[[gnu::noinline]] void Connection::Exchange::on_send_failure(Error& error) {
  if (is_result_for(id_, error)) connection_.receive(error.detail, this);
  Error failure = unwrap_json_rpc_error(std::move(error));
  const MutexLock lock(connection_.mutex_);
  // The transport knows best whether this request got out, even if the connection has been lost since.
  if (!has_ended() || failure.not_run) throw std::move(failure);
}

[[gnu::noinline]] void Connection::Exchange::on_end_of_stream() {
  const MutexLock lock(connection_.mutex_);
  if (!has_ended()) fail(Error(Status::unavailable, "the server ended its response without an answer"));
}

bool Connection::Exchange::on_reply(std::string_view message) noexcept {
  connection_.receive(message, this);
  // Progress that came on another stream must not wait until the transport lets go of this thread.
  unless_out_of_memory([&] {
    const Call call = engaged(sending_);
    while (serve_next(call) && !call.cancelled() && call.remaining() > Millis::zero()) {
    }
  });
  const MutexLock lock(connection_.mutex_);
  return has_ended();
}

void Connection::Exchange::serve_until_ended(Call call) {
  for (;;) {
    bool has_message = false;
    wait_until(call, connection_.mutex_, changed_, [&]() TENON_REQUIRES(connection_.mutex_) {
      has_message = !inbox_.empty();
      return has_message || has_ended();
    });
    if (!has_message) return;
    serve_next(call);
    tasks::yield_if_due();
    call.check();  // or a flood of messages would outlast any deadline
  }
}

[[gnu::noinline]] bool Connection::Exchange::serve_next(Call call) {
  UniqueLock lock(connection_.mutex_);
  if (inbox_.empty()) return false;
  const std::string text = inbox_.pop();
  lock.unlock();
  const Envelope message{json::View(text)};
  if (message.is_request()) {
    serve_question(message, text, call);
  } else {
    connection_.handle(message, *request_.caller, call);
  }
  return true;
}

// The question may stem from a call that another client has given up. It must not hold up this one's result.
[[gnu::noinline]] void Connection::Exchange::serve_question(const Envelope& question, std::string_view text,
                                                            Call call) {
  CallScope asking(call);
  UniqueLock lock(connection_.mutex_);
  if (has_client_finished()) return connection_.queue_for_owner(text);
  open_question_ = &asking;
  lock.unlock();
  std::exception_ptr failure;
  try {
    connection_.handle(question, *request_.caller, asking);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  open_question_ = nullptr;
  if (failure) std::rethrow_exception(failure);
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
  if (error_) throw_copy_of(*error_);
  return std::move(engaged(result_));
}

[[gnu::noinline]] void Connection::Exchange::cancel(std::string_view reason) noexcept {
  // On such a connection, closing the request's stream is the cancellation.
  if (connection_.traits_.per_request_stream && connection_.is_stateless()) return;
  try {
    if (const MutexLock lock(connection_.mutex_); request_.caller)
      connection_.abandoned_calls_.add(user(), Clock::now());
    json::Object params;
    params.add("requestId", id_).add("reason", reason);
    connection_.notify("notifications/cancelled", params.view(), CallScope(time_to_send_a_cancellation));
  } catch (const std::exception&) {
    // The server can no longer be reached, or memory has run out.
  }
}

std::string_view Connection::Exchange::user() const {
  const auto* caller = dynamic_cast<const UserPeer*>(request_.caller);
  return caller ? caller->user() : "";
}

void Connection::Exchange::succeed(std::string result) {
  result_ = std::move(result);
  on_end();
}

void Connection::Exchange::fail(Error error) {
  if (has_ended()) return;
  error_ = std::move(error);
  on_end();
}

void Connection::Exchange::on_end() {
  if (running_) connection_.running_calls_.remove(*running_);
  running_.reset();
  if (open_question_ && has_client_finished()) open_question_->cancel();
  changed_.notify_one();
}

bool Connection::Exchange::has_client_finished() const {
  const std::string_view client = request_.caller->id();
  return has_ended() && !client.empty() && !connection_.running_calls_.has_call_of(client);
}

bool Connection::Exchange::post(json::View message, size_t shares) {
  if (!inbox_.is_below(shares * max_inbox_size, shares * max_inbox_bytes)) return false;
  inbox_.push(message.raw());
  changed_.notify_one();
  return true;
}

}  // namespace tenon::mcp
