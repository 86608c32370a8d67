#include "mcp/connection.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <tenon/json/coerce.hpp>
#include <tenon/optional.hpp>

#include "base/strings.hpp"
#include "mcp/memory.hpp"
#include "mcp/salvage.hpp"

namespace tenon::mcp {
namespace {

constexpr size_t max_waiting_server_requests = 64;
constexpr size_t max_waiting_server_bytes = size_t{16} << 20U;
constexpr Millis time_to_send_an_answer = std::chrono::seconds(30);

/// Null, or an empty array, which is how PHP writes an empty object.
bool stands_for_empty_object(json::View value) {
  return value.is_null() || (value.is_array() && json::View(value.raw().substr(1)).raw() == "]");
}

/// A server that fills one struct for every message also writes the members that don't apply, with empty values.
Envelope without_empty_members(Envelope message) {
  if (message.method.is("")) message.method = {};
  const json::View error = message.error;
  if (!error || !message.result) return message;
  const bool is_empty = error.is_object() ? error["code"].integer().value_or(0) == 0 && error["message"].text().empty()
                                          : error.is("") || error.raw() == "false" || stands_for_empty_object(error);
  if (is_empty) message.error = {};
  return message;
}

/// Returns an id as a number, or 0 if Tenon can't have sent it. Some servers turn the number into a string, or into
/// 7.0.
int64_t request_number(json::View id) {
  constexpr double largest = 1e15;
  if (const std::optional<int64_t> plain = id.integer())
    return *plain > 0 && *plain < static_cast<int64_t>(largest) ? *plain : 0;
  const std::string digits = id.text(id.raw());
  const double number = json::View(digits).number().value_or(0);
  return number > 0 && number < largest && number == std::trunc(number) ? static_cast<int64_t>(number) : 0;
}

bool has_empty_result(std::string_view method) {
  constexpr std::array<std::string_view, 4> methods{"ping", "logging/setLevel", "resources/subscribe",
                                                    "resources/unsubscribe"};
  return contains(methods, method);
}

[[noreturn, gnu::noinline]] void throw_unsent(const Error& loss) { throw Error(loss).before_it_ran(); }
[[noreturn, gnu::noinline]] void throw_out_of_memory() { throw out_of_memory(); }

Error copy_of(const Error& error) noexcept {
  try {
    return error;
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
}

Error error_of(const std::exception_ptr& failure_of_handler) {
  try {
    std::rethrow_exception(failure_of_handler);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (...) {
    return {Status::internal, "the client's handler failed"};
  }
}

Error loss_from(tenon_status status, const tenon_failure* failure) noexcept {
  try {
    return bridge::from_abi(status, failure);
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  }
}

}  // namespace

Connection::Connection(const plugin::TransportKind& kind, json::View settings, const ConnectionContext& context,
                       Call call)
    : context_(context),
      traits_(kind.traits()),
      receiver_{sizeof(tenon_receiver), this,
                [](void* self, tenon_str text) noexcept -> int32_t {
                  static_cast<Connection*>(self)->receive(bridge::from_abi(text), nullptr);
                  return 0;
                },
                [](void* self, tenon_status status, const tenon_failure* failure) noexcept {
                  static_cast<Connection*>(self)->on_connection_lost(loss_from(status, failure));
                }} {
  std::unique_ptr<Transport> transport = kind.open(settings, context.endpoint, Receiver(&receiver_), call);
  const MutexLock lock(mutex_);
  transport_ = std::move(transport);
  if (!owner_requests_.empty()) start_serving_owner();
}

Connection::~Connection() {
  lifetime_.cancel();
  {
    const MutexLock lock(mutex_);
    on_loss_ = nullptr;  // and no task starts from here on, since the lifetime is over
  }
  transport_->close();
  owner_task_.join();
  transport_.reset();
}

void Connection::set_revision(std::string revision, std::string request_meta) {
  const MutexLock lock(mutex_);
  revision_ = std::move(revision);
  request_meta_ = std::move(request_meta);
}

void Connection::when_lost(std::function<void(const Error&)> lost) {
  UniqueLock lock(mutex_);
  if (!loss_) {
    on_loss_ = std::move(lost);
    return;
  }
  const Error why = *loss_;
  lock.unlock();
  lost(why);
}

bool Connection::is_lost() {
  const MutexLock lock(mutex_);
  return loss_.has_value();
}

std::string Connection::request(const Request& request, Call call, const std::function<void(int64_t)>& on_id) {
  Exchange exchange(*this, request);
  if (on_id) on_id(exchange.id());
  try {
    exchange.send(call);
    return exchange.result(call);
  } catch (const Error& error) {
    const bool given_up = error.status == Status::cancelled || error.status == Status::timeout;
    if (given_up && !error.not_run) exchange.cancel(error.message);
    throw;
  } catch (const std::bad_alloc&) {
    throw_out_of_memory();
  }
}

void Connection::notify(std::string_view method, json::View params, Call call) {
  const std::string text = notification_text(method, params);
  send({Message::Kind::notification, text, method}, Receiver(&receiver_), call);
}

void Connection::send(Message&& message, Receiver reply, Call call) {
  UniqueLock lock(mutex_);
  if (loss_) throw_unsent(*loss_);
  const std::string revision = revision_;
  message.stateless = is_stateless();
  lock.unlock();
  message.protocol_version = revision;
  transport_->send(message, reply, call);
}

void Connection::receive(std::string_view text, Exchange* stream) noexcept {
  try {
    check_and_dispatch(text, stream);
  } catch (const std::bad_alloc&) {
    on_out_of_memory(text, stream);
  }
}

void Connection::on_out_of_memory(std::string_view text, Exchange* stream) noexcept {
  int64_t id = 0;
  unless_out_of_memory([&] {
    if (const Envelope envelope{json::View(text)}; envelope.is_response()) id = request_number(envelope.id);
  });
  const MutexLock lock(mutex_);
  const auto found = in_flight_.find(id);
  if (Exchange* exchange = found == in_flight_.end() ? stream : found->second) exchange->fail(out_of_memory());
}

void Connection::check_and_dispatch(std::string_view text, Exchange* stream) {
  const json::View message(text);
  if (!message.exists()) return;
  try {
    if (text.size() > context_.endpoint.max_message_bytes()) throw context_.endpoint.message_too_large();
    tasks::offload_if_large(text.size(), [&] { json::check(text, context_.max_json_depth); });
  } catch (const Error& error) {
    return salvage(text, error, stream);
  }
  dispatch_each(message, stream);
}

[[gnu::noinline]] void Connection::salvage(std::string_view text, const Error& why, Exchange* stream) {
  std::vector<std::string> salvaged;
  if (why.status == Status::invalid)
    salvaged = tasks::offload_if_large(text.size(), [&] { return salvage_messages(text, context_.max_json_depth); });
  if (salvaged.empty()) on_unreadable(text, why, stream);
  for (const std::string& one : salvaged) dispatch_each(json::View(one), stream);
}

void Connection::dispatch_each(json::View message_or_batch, Exchange* stream) {
  if (!message_or_batch.is_array()) return dispatch(message_or_batch, stream);
  message_or_batch.each_item([&](json::View batched) { dispatch(batched, stream); });
}

void Connection::dispatch(json::View message, Exchange* stream) {
  const Envelope envelope = without_empty_members(Envelope(message));
  if (envelope.is_response()) return on_response(envelope, stream);
  if (envelope.is_notification()) return on_notification(envelope, message, stream);
  if (envelope.is_request()) return on_request(envelope, message, stream);
  on_unreadable(message.raw(), Error(Status::protocol, "it has neither a result nor an error"), stream);
}

// Most often this is a log line on stdout. But if it was meant as a reply, its request must not wait on.
void Connection::on_unreadable(std::string_view text, const Error& why, Exchange* stream) {
  if (const Envelope envelope{json::View(text)}; envelope.marked && !envelope.method) {
    const MutexLock lock(mutex_);
    if (Exchange* exchange = find_exchange(envelope.id)) {
      return exchange->fail(why.status == Status::too_large
                                ? why
                                : Error(Status::protocol, "the server's reply is malformed: " + why.message));
    }
  }
  if (stream && why.status == Status::too_large) {
    const MutexLock lock(mutex_);
    return stream->fail(why);
  }
  if (!warned_of_skipped_output_.exchange(true)) {
    context_.endpoint.log(LogLevel::warning, "skipped output that is not JSON-RPC; `tenon logs` has the first lines");
  }
  if (skipped_lines_to_log_ > 0 && skipped_lines_to_log_-- > 0) {
    context_.endpoint.log(LogLevel::info, "skipped: " + excerpt(text, 2048));
  }
}

void Connection::on_response(const Envelope& response, Exchange* stream) {
  std::string result(stands_for_empty_object(response.result) ? "{}" : response.result.raw());
  const MutexLock lock(mutex_);
  Exchange* exchange = find_exchange(response.id);
  if (!exchange && response.error) {
    // An error without its id is attributed only where it can't be about something else.
    const bool probing = in_flight_.size() == 1 && in_flight_.begin()->second->request_.method == "server/discover";
    exchange = probing && !response.id ? in_flight_.begin()->second : stream;
  }
  // A result with an id that was never issued answers the request whose stream it came on. An empty one may be a
  // stray answer to a ping, so it counts only for a method whose result is empty.
  if (!exchange && stream && !was_issued(response.id) &&
      (!json::is_empty_container(json::View(result)) || has_empty_result(stream->request_.method)))
    exchange = stream;
  if (!exchange || exchange->has_ended()) return;
  if (response.error) return exchange->fail(remote_error(response.error));
  if (!result.starts_with('{'))
    return exchange->fail(Error(Status::protocol, "the server's result is not a JSON object"));
  exchange->succeed(std::move(result));
}

void Connection::on_notification(const Envelope& notification, json::View message, Exchange* stream) {
  const json::View cancelled =
      notification.method.is("notifications/cancelled") ? notification.params["requestId"] : json::View();
  if (cancelled) return cancel_pending_input(cancelled);
  const bool is_progress = notification.method.is("notifications/progress");
  if ((is_progress || notification.method.is("notifications/message")) &&
      deliver_to_caller(notification, message, stream))
    return;
  if (!is_progress) context_.owner->notify(notification.method.text(), notification.params);
}

bool Connection::deliver_to_caller(const Envelope& notification, json::View message, Exchange* stream) {
  UniqueLock lock(mutex_);
  Exchange* exchange = stream;
  if (notification.method.is("notifications/progress")) {
    exchange = find_exchange(notification.params["progressToken"]);
  } else if (!stream) {
    exchange = sole_clients_call();
  }
  if (!exchange || !exchange->request_.caller) return false;
  if (exchange != stream) return exchange->post_notification(message);
  lock.unlock();
  handle(notification, *stream->request_.caller, engaged(stream->sending_));
  return true;
}

void Connection::on_request(const Envelope& request, json::View message, Exchange* stream) {
  if (stream) {
    return handle(request, stream->request_.caller ? *stream->request_.caller : *context_.owner,
                  engaged(stream->sending_));
  }
  const MutexLock lock(mutex_);
  if (request.method.is("ping")) {
    // A flood of these must leave room for the questions that calls wait on.
    if (owner_requests_.is_below(max_waiting_server_requests / 2, max_waiting_server_bytes / 2))
      queue_for_owner(message.raw());
    return;
  }
  // With a stream for each request there is no such call: a caller that is busy with its own would never read its
  // inbox.
  Exchange* exchange = sole_clients_call();
  if (!exchange || !exchange->post_question(message)) queue_for_owner(message.raw());
}

void Connection::on_connection_lost(Error why) {
  why.not_run = false;  // whatever is in flight may have run
  UniqueLock lock(mutex_);
  if (loss_) return;
  loss_ = copy_of(why);
  const auto lost = std::move(on_loss_);
  lock.unlock();
  // First, so that a caller who tries again finds the connection already marked as lost.
  if (lost) unless_out_of_memory([&] { lost(why); });
  lock.lock();
  for (const auto& [id, exchange] : in_flight_) exchange->fail(copy_of(why));
  lock.unlock();
  cancel_pending_input({});
}

Connection::Exchange* Connection::find_exchange(json::View id) {
  const auto found = in_flight_.find(request_number(id));
  return found == in_flight_.end() ? nullptr : found->second;
}

Connection::Exchange* Connection::sole_clients_call() {
  Exchange* oldest = running_calls_.oldest_of_sole_client();
  return oldest && !abandoned_calls_.has_other_than(oldest->user(), Clock::now()) ? oldest : nullptr;
}

bool Connection::was_issued(json::View id) const {
  const int64_t number = request_number(id);
  return number > 0 && number <= last_id_;
}

void Connection::queue_for_owner(std::string_view request) noexcept {
  // Each request in flight may have a question, and would hang if that were dropped.
  const size_t most = max_waiting_server_requests + in_flight_.size();
  if (lifetime_.call().cancelled() || !owner_requests_.is_below(most, max_waiting_server_bytes)) return;
  try {
    owner_requests_.push(request);
    owner_requests_changed_.notify_one();
    if (transport_) start_serving_owner();
  } catch (const std::bad_alloc&) {
    // It is dropped, as if there were too many.
  }
}

void Connection::start_serving_owner() {
  try {
    if (!owner_task_.joinable()) owner_task_ = Task([this] { serve_owner(); });
  } catch (const Error&) {
    // The requests stay queued, and the next one tries again.
  }
}

void Connection::handle(const Envelope& message, Peer& peer, Call call) {
  const std::string method = message.method.text();
  if (message.is_notification()) return peer.notify(method, message.params);

  const std::optional<std::string> text = answer(message, peer, call);
  if (!text) return;
  try {
    send({Message::Kind::response, *text}, Receiver(&receiver_), CallScope(lifetime_.call(), time_to_send_an_answer));
  } catch (const Error& error) {
    context_.endpoint.log(LogLevel::info, fmt::format("could not answer {}: {}", method, error.message));
  }
}

std::optional<std::string> Connection::answer(const Envelope& request, Peer& peer, Call call) {
  if (request.method.is("ping")) return result_text(request.id, json::View("{}"));
  CallScope question(call);
  UniqueLock lock(pending_input_mutex_);
  pending_input_.emplace(&question, request.id.raw());
  lock.unlock();

  std::string text;
  std::exception_ptr failure;
  try {
    const std::string result = peer.ask(request.method.text(), request.params, question);
    text = result_text(request.id, json::View(result));
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  pending_input_.erase(&question);
  lock.unlock();
  if (failure) text = error_text(request.id, error_of(failure));
  return question.call().cancelled() && !call.cancelled() ? std::nullopt : std::optional(std::move(text));
}

void Connection::cancel_pending_input(json::View id) {
  const MutexLock lock(pending_input_mutex_);
  for (const auto& [question, its_id] : pending_input_) {
    if (!id.exists() || id.raw() == its_id) question->cancel();
  }
}

void Connection::serve_owner() {
  try {
    for (;;) {
      std::string request;
      wait_until(lifetime_, mutex_, owner_requests_changed_, [&]() TENON_REQUIRES(mutex_) {
        if (owner_requests_.empty()) return false;
        request = owner_requests_.pop();
        return true;
      });
      lifetime_.call().check();
      unless_out_of_memory([&] { handle(Envelope(json::View(request)), *context_.owner, lifetime_); });
    }
  } catch (const std::exception&) {
    // The connection is closing.
  }
}

}  // namespace tenon::mcp
