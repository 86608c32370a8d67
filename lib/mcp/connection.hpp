#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tenon/mcp/json_rpc.hpp>
#include <tenon/mutex.hpp>
#include <tenon/relay.hpp>
#include <tenon/task.hpp>

#include "mcp/message_queue.hpp"
#include "mcp/running_calls.hpp"
#include "plugin/foreign.hpp"

namespace tenon::mcp {

/// What a connection needs from its owner. All of it must outlive the connection.
struct ConnectionContext {
  Endpoint endpoint;
  Peer* owner;  ///< Gets what belongs to no one request.
  size_t max_json_depth;
};

/// A caller that says which user it works for. One user may have many clients.
class UserPeer : public Peer {
 public:
  virtual std::string_view user() const = 0;
};

/// An outgoing JSON-RPC request. It borrows its method and params.
struct Request {
  std::string_view method;
  json::View params;
  /// Gets the request's progress, and the log messages and questions that belong to it, on the
  /// requesting thread. With none, no progress is asked for.
  Peer* caller = nullptr;
  Pairs header_params;
  Relay::Leave leave = Relay::Leave::nothing;
  /// A tool's arguments, if `params` has none. Apart from the rest, they are copied and scanned less often.
  json::View arguments;
};

/// A JSON-RPC connection over one transport, with any number of requests in flight.
class Connection {
 public:
  class Exchange;

  Connection(const plugin::TransportKind& kind, json::View settings, const ConnectionContext& context, Call call);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Sets the revision of later messages, and the members that each request adds to its `_meta`.
  /// Only before the connection is shared between threads.
  void set_revision(std::string revision, std::string request_meta = {});

  /// Returns the result. A request that is given up is cancelled at the server.
  /// `on_id` learns the request's id before it is sent.
  std::string request(const Request& request, Call call, const std::function<void(int64_t)>& on_id = {});
  void notify(std::string_view method, json::View params, Call call);

  /// Calls `lost` when the connection ends by itself, at once if it has. It runs on any thread.
  void when_lost(std::function<void(const Error&)> lost);
  bool is_lost();

  const TransportTraits& traits() const { return traits_; }
  bool is_stateless() const { return !request_meta_.empty(); }

 private:
  void send(Message&& message, Receiver reply, Call call);

  /// `stream` is the request on whose own stream the text came, if any.
  void receive(std::string_view text, Exchange* stream) noexcept;
  void check_and_dispatch(std::string_view text, Exchange* stream);
  void salvage(std::string_view text, const Error& why, Exchange* stream);
  void dispatch_each(json::View message_or_batch, Exchange* stream);
  void dispatch(json::View message, Exchange* stream);
  void on_unreadable(std::string_view text, const Error& why, Exchange* stream);
  void on_out_of_memory(std::string_view text, Exchange* stream) noexcept;
  void on_response(const Envelope& response, Exchange* stream);
  void on_notification(const Envelope& notification, json::View message, Exchange* stream);
  /// Gives a notification to the caller of the request that it is about. Returns false if there is no such caller.
  bool deliver_to_caller(const Envelope& notification, json::View message, Exchange* stream);
  void on_request(const Envelope& request, json::View message, Exchange* stream);
  void on_connection_lost(Error why);

  Exchange* find_exchange(json::View id) TENON_REQUIRES(mutex_);
  /// The call that a message which names none must be about, or null if that can't be told.
  Exchange* sole_clients_call() TENON_REQUIRES(mutex_);
  bool was_issued(json::View id) const TENON_REQUIRES(mutex_);
  /// Drops the request if too many wait already.
  void queue_for_owner(std::string_view request) noexcept TENON_REQUIRES(mutex_);
  void start_serving_owner() TENON_REQUIRES(mutex_);

  void handle(const Envelope& message, Peer& peer, Call call);
  /// Returns the response to a server's request, or nothing if the server cancels that request meanwhile.
  std::optional<std::string> answer(const Envelope& request, Peer& peer, Call call);
  /// Cancels the handling of the server's request with that id, or of all of them if `id` is missing.
  void cancel_pending_input(json::View id);
  void serve_owner();

  const ConnectionContext context_;
  const TransportTraits traits_;
  const tenon_receiver receiver_;
  CallScope lifetime_;
  std::atomic<bool> warned_of_skipped_output_ = false;
  std::atomic<int> skipped_lines_to_log_ = 20;

  Mutex mutex_;
  std::string revision_ TENON_GUARDED_BY(mutex_);
  std::string request_meta_;  ///< Fixed before the connection is shared, so requests read it without the mutex.
  int64_t last_id_ TENON_GUARDED_BY(mutex_) = 0;
  std::map<int64_t, Exchange*> in_flight_ TENON_GUARDED_BY(mutex_);
  /// Without a stream for each request, a server does not say which call its question or log line is about. That is no
  /// loss as long as all calls that run come from one client.
  RunningCalls<Exchange> running_calls_ TENON_GUARDED_BY(mutex_);
  AbandonedCalls abandoned_calls_ TENON_GUARDED_BY(mutex_);
  std::optional<Error> loss_ TENON_GUARDED_BY(mutex_);
  std::function<void(const Error&)> on_loss_ TENON_GUARDED_BY(mutex_);

  Mutex pending_input_mutex_;
  std::map<CallScope*, std::string_view> pending_input_ TENON_GUARDED_BY(pending_input_mutex_);  ///< With their ids.

  // The transport's reader must never wait for an answer to be made or sent, so another task does.
  MessageQueue owner_requests_ TENON_GUARDED_BY(mutex_);
  Condition owner_requests_changed_;
  Task owner_task_ TENON_GUARDED_BY(mutex_);

  std::unique_ptr<Transport> transport_;
};

/// One request in flight. It is for callers that must send and wait in separate steps; others use request().
class Connection::Exchange {
 public:
  /// `request` must outlive this.
  Exchange(Connection& connection, const Request& request);
  ~Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  int64_t id() const { return id_; }
  void send(Call call);

  /// Waits up to `timeout`, and returns whether the request has ended, with a result or an error.
  bool ends_within(Millis timeout, Call call);

  /// Waits for the result.
  std::string result(Call call);

  /// Tells the server that nobody is waiting any more.
  void cancel(std::string_view reason) noexcept;

 private:
  friend class Connection;

  std::string_view user() const;
  /// Throws the error, unless the request has ended in spite of it.
  void on_send_failure(Error& error);
  void on_end_of_stream();
  /// Handles a message from this request's own stream. Returns whether the request has ended.
  bool on_reply(std::string_view message) noexcept;
  void serve_until_ended(Call call);
  /// Gives the caller the next message of the inbox. Returns false if there is none.
  bool serve_next(Call call);
  void serve_question(const Envelope& question, std::string_view text, Call call);

  bool has_ended() const TENON_REQUIRES(&Connection::mutex_) { return result_ || error_; }
  void succeed(std::string result) TENON_REQUIRES(&Connection::mutex_);
  void fail(Error error) TENON_REQUIRES(&Connection::mutex_);
  void on_end() TENON_REQUIRES(&Connection::mutex_);
  /// Whether its client shares the server and has no call left there, so that a question can't be meant for it.
  bool has_client_finished() const TENON_REQUIRES(&Connection::mutex_);
  /// These return false if the inbox is full. Notifications can't use up the room for questions.
  bool post_notification(json::View message) TENON_REQUIRES(&Connection::mutex_) { return post(message, 1); }
  bool post_question(json::View message) TENON_REQUIRES(&Connection::mutex_) { return post(message, 2); }
  bool post(json::View message, size_t shares) TENON_REQUIRES(&Connection::mutex_);

  Connection& connection_;
  const Request& request_;
  int64_t id_ = 0;
  std::optional<Call> sending_;

  Condition changed_;
  std::optional<RunningCalls<Exchange>::Position> running_ TENON_GUARDED_BY(&Connection::mutex_);
  MessageQueue inbox_ TENON_GUARDED_BY(&Connection::mutex_);  ///< For the caller, from the transport's thread.
  CallScope* open_question_ TENON_GUARDED_BY(&Connection::mutex_) = nullptr;
  std::optional<std::string> result_ TENON_GUARDED_BY(&Connection::mutex_);
  std::optional<Error> error_ TENON_GUARDED_BY(&Connection::mutex_);
};

}  // namespace tenon::mcp
