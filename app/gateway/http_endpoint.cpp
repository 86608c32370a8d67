#include "gateway/http_endpoint.hpp"

#include <tenon/text.hpp>

#include "gateway/http_reply.hpp"
#include "gateway/mirrored_headers.hpp"
#include "gateway/revisions.hpp"
#include "gateway/subscriptions.hpp"

namespace tenon::gateway {
namespace {

/// One HTTP request, served on its connection's thread.
class McpExchange {
 public:
  McpExchange(Engine& engine, const HttpExchange& exchange, const Principal& principal)
      : engine_(engine),
        exchange_(exchange),
        principal_(principal),
        session_id_(exchange.header("Mcp-Session-Id")),
        revision_(exchange.header("MCP-Protocol-Version")),
        reply_(exchange) {}

  void serve() {
    try {
      route();
    } catch (const Error& error) {
      if (exchange_.call().cancelled()) return;
      int status = error.status == Status::too_large ? http_status::too_large : http_status::bad_request;
      if (error.status == Status::timeout) status = http_status::request_timeout;
      if (error.status == Status::remote && error.http_status != 0) status = error.http_status;
      reply_.finish({error_response(id_, error), status});
    }
  }

 private:
  void route() {
    const std::string_view method = exchange_.method();
    if (method == "POST") return post();
    // Without a session there is nothing to get or to delete.
    const bool has_session = !session_id_.empty() && revision_ != mcp::stateless_revision;
    if (has_session && method == "GET") return open_feed();
    if (has_session && method == "DELETE") return close_session();
    exchange_.respond(http_status::method_not_allowed, {{"Allow", has_session ? "GET, POST, DELETE" : "POST"}});
  }

  void post() {
    if (!is_media_type(exchange_.header("Content-Type"), "application/json"))
      throw invalid_request("the Content-Type must be application/json", http_status::unsupported_media_type);
    if (!reply_.accepts_json() && !reply_.accepts_events())
      throw invalid_request("Accept must list application/json and text/event-stream", http_status::not_acceptable);
    const json::View body = parse_message(exchange_.body());
    if (body.is_array()) return post_batch(body);

    const mcp::Envelope message(body);
    if (message.id.is_string() || message.id.is_number()) id_ = message.id;
    check_envelope(message);
    const json::View meta = message.params["_meta"];
    const bool names_revision = meta[mcp::meta::protocol_version].exists();
    if (message.is_request() && message.method.is("initialize") && !names_revision) return open_session(message);
    const bool is_stateless =
        revision_ == mcp::stateless_revision || (session_id_.empty() && (names_revision || !has_handshake_revision()));
    if (is_stateless) return post_stateless(message, meta);
    reply_.finish(take_in_session(session(), message));
  }

  void post_stateless(const mcp::Envelope& message, json::View meta) {
    if (message.is_response()) throw invalid_request("a client without a session sends no responses");
    if (message.is_notification()) return reply_.finish({.status = http_status::accepted});
    check_standard_headers(exchange_, message, meta);
    Request request = request_of(engine_.clients.stateless(principal_, meta, *engine_.hosts.settings()), message);
    request.headers = [this] { return exchange_.headers(); };
    const Tie to_connection(exchange_.call(), request.cancellation);
    reply_.finish(dispatch(engine_, request, reply_));
  }

  void open_session(const mcp::Envelope& message) {
    const auto settings = engine_.hosts.settings();
    Request request = request_of(engine_.clients.add(handshake_traits(principal_, message.params, *settings)), message);
    const std::string id = engine_.clients.open_session(request.client, settings->max_sessions);
    const Tie to_connection(exchange_.call(), request.cancellation);
    const Reply reply = dispatch(engine_, request, reply_);
    if (json::View(reply.text)["result"]) {
      reply_.set_session(id);
    } else {
      engine_.clients.close_session(id);
    }
    reply_.finish(reply);
  }

  Reply take_in_session(const std::shared_ptr<Client>& client, const mcp::Envelope& message) {
    const Client::Visit visit(*client);
    if (message.is_request()) {
      if (message.method.is("initialize")) throw invalid_request("the session is initialized already");
      Request request = request_of(client, message);
      const InFlight::Entry entry(client->in_flight(), request.id, request.cancellation);
      // In this era a dropped connection is no cancellation, unless it is the gateway that drops it.
      const OnCancel on_drop(exchange_.call(), [&] {
        if (engine_.draining.cancelled()) request.cancellation.cancel();
      });
      return dispatch(engine_, request, reply_);
    }
    if (message.is_response()) client->questions().take_response(message);
    if (message.method.is("notifications/cancelled")) client->in_flight().cancel(message.params["requestId"]);
    if (message.method.is("notifications/roots/list_changed")) roots_changed(engine_, client);
    return {.status = http_status::accepted};
  }

  void post_batch(json::View batch) {
    if (session_id_.empty()) throw invalid_request("a batch needs a session of revision 2025-03-26");
    const std::shared_ptr<Client> client = session();
    json::Array replies;
    for (const json::View item : batch_items(*client, batch)) {
      const mcp::Envelope message(item);
      Reply reply;
      try {
        check_envelope(message);
        reply = take_in_session(client, message);
      } catch (const Error& error) {
        reply.text = error_response(message.id, error);
      }
      if (!reply.text.empty()) replies.add(json::View(reply.text));
    }
    reply_.finish(replies.empty() ? Reply{.status = http_status::accepted} : Reply{replies.take()});
  }

  void open_feed() {
    const std::shared_ptr<Client> client = session();
    if (!reply_.accepts_events())
      throw invalid_request("Accept must list text/event-stream", http_status::not_acceptable);
    const Client::Visit visit(*client);
    reply_.keep_alive();  // sends the head
    pump_feed(engine_, *client, client->feed(), reply_, exchange_.call());
  }

  void close_session() {
    session();
    engine_.clients.close_session(session_id_);
    exchange_.respond(http_status::ok);
  }

  /// The oldest revisions have no such header.
  bool has_handshake_revision() const { return revision_.empty() || is_handshake_revision(revision_); }

  std::shared_ptr<Client> session() const {
    if (session_id_.empty()) throw invalid_request("Mcp-Session-Id is missing: begin with `initialize`");
    if (!has_handshake_revision()) throw invalid_request("MCP-Protocol-Version is not supported: " + shown(revision_));
    std::shared_ptr<Client> client = engine_.clients.session(session_id_, principal_);
    if (!client)
      throw invalid_request("the session is unknown or has ended: begin with `initialize`", http_status::not_found);
    return client;
  }

  Request request_of(std::shared_ptr<Client> client, const mcp::Envelope& message) const {
    Request request(std::move(client), message);
    for (const std::string_view name : trace_keys) {
      if (const std::string_view value = exchange_.header(name); !value.empty())
        request.trace.emplace_back(name, printable(value));
    }
    return request;
  }

  Engine& engine_;
  const HttpExchange& exchange_;
  const Principal& principal_;
  const std::string_view session_id_;
  const std::string_view revision_;
  HttpReply reply_;
  json::View id_;
};

}  // namespace

void serve_exchange(Engine& engine, const HttpExchange& exchange, const Principal& principal) {
  McpExchange(engine, exchange, principal).serve();
}

}  // namespace tenon::gateway
