#include "streamable_http.hpp"

#include <Poco/String.h>

#include <array>
#include <tenon/sdk/http_response.hpp>

namespace tenon::http {
namespace {

constexpr Millis time_to_end_a_session = std::chrono::seconds(1);

/// Whether the server has read the request far enough to repeat its id, which some turn into a string.
bool echoes_id(json::View body) {
  const std::string id = body["id"].text(body["id"].raw());
  return json::is_valid(id) && json::View(id).is_number();
}

/// Whether the body comes from the method's handler, which means that the request has run. Some servers give that a 4xx
/// status.
bool is_handler_reply(json::View body) {
  constexpr std::array<int64_t, 2> codes{-32602, -32603};  // invalid params, internal error
  const int64_t code = body["error"]["code"].integer().value_or(0);
  return body["result"] || (echoes_id(body) && std::find(codes.begin(), codes.end(), code) != codes.end());
}

bool has_any_phrase(const std::string& text, std::initializer_list<std::string_view> phrases) {
  const std::string lower = Poco::toLower(text);
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](std::string_view phrase) { return lower.find(phrase) != std::string::npos; });
}

/// The specification says 404. Servers that follow the SDKs' examples say 400, and why. The Rust SDK has said 401
/// and 422, in plain text.
bool says_session_is_unknown(const Error& refusal) {
  constexpr int64_t method_not_found = -32601;
  const int status = refusal.http_status;
  const json::View answer(refusal.detail);
  if (is_handler_reply(answer)) return false;
  // An error with the request's id may be a tool's own, so only the usual statuses and words count then.
  const bool may_be_from_tool = echoes_id(answer);
  if (may_be_from_tool && status != 400 && status != 404) return false;
  if (status == 404 || status == 410) return answer["error"]["code"].integer() != method_not_found;
  if (status != 400 && status != 401 && status != 422) return false;

  const std::string& body = status == 401 ? refusal.message : refusal.detail;     // a 401 has no detail
  if (status == 401 && has_any_phrase(body, {"{", ": [", ": \""})) return false;  // it quotes JSON
  if (has_any_phrase(body, {"no valid session", "invalid session", "invalid or missing session", "unknown session",
                            "session not found", "session expired", "server not initialized"}))
    return true;
  return !may_be_from_tool &&
         has_any_phrase(body, {"no active session", "invalid or expired session", "session id not found",
                               "session has expired", "expect initialize request"});
}

[[noreturn, gnu::noinline]] void throw_unanswered() {
  throw outcome_unknown("the server took the request, and answered neither in its response nor on a GET stream");
}

[[gnu::noinline]] bool is_answered_soon(ServerStream& stream, Receiver reply, Call call) {
  try {
    return stream.await_answer(reply, CallScope(call, std::chrono::seconds(1)));
  } catch (const Error&) {
    call.check();
    return false;
  }
}

}  // namespace

StreamableHttp::StreamableHttp(const sdk::Setup& setup, Receiver receiver)
    : remote_{setup.host.service<HttpClient>(setup.call), setup.endpoint}, receiver_(receiver), replies_(remote_) {
  if (setup.endpoint.url().empty()) {
    throw Error(Status::invalid, "the http transport needs a `url`", "Add one to the server's entry.")
        .at(Stage::config);
  }
}

void StreamableHttp::send(const Message& message, Receiver reply, Call call) {
  lifetime_.run(call, [&](Call open) {
    if (message.kind == Message::Kind::request) return request(message, reply, open);
    send_one_way(message, open);
  });
}

void StreamableHttp::send_one_way(const Message& message, Call call) {
  const bool ends_handshake = message.method == "notifications/initialized";
  try {
    HttpResponse response = post(message, call);
    sdk::skip_rest(response, call);
  } catch (const Error& error) {
    // The host goes on after such a refusal.
    if (ends_handshake && error.status == Status::rejected) open_server_stream(message.protocol_version);
    throw;
  }
  if (ends_handshake) open_server_stream(message.protocol_version);
}

void StreamableHttp::request(const Message& message, Receiver reply, Call call) {
  ServerStream* const stream = message.stateless ? nullptr : server_stream();
  // Listing makes no server ask a question, so it does not wait for the stream.
  const bool is_listing = message.method.ends_with("/list");
  if (stream && !is_listing) stream->wait_briefly_for_open(call);
  const bool may_lose_answer = stream && is_listing && !stream->is_open();

  if (stream ? post_while_listening(*stream, message, reply, call) : post_request(message, reply, call)) return;
  // Listing has no effect either, so it is repeated if its answer may have come before the stream was open.
  if (may_lose_answer && (is_answered_soon(*stream, reply, call) || post_request(message, reply, call))) return;
  if (stream && stream->await_answer(reply, call)) return;
  throw_unanswered();
}

bool StreamableHttp::post_while_listening(ServerStream& stream, const Message& message, Receiver reply, Call call) {
  // On the heap, which saves a waiting call a page of stack.
  const auto open = std::make_unique<OpenPosts::Entry>(stream.open_posts(), message.json, call);
  try {
    return post_request(message, reply, open->call());
  } catch (const Error& error) {
    if (error.status != Status::cancelled || call.cancelled()) throw;
    return false;  // the answer has come on the stream
  }
}

bool StreamableHttp::post_request(const Message& message, Receiver reply, Call call) {
  return read_reply(post(message, call), message, reply, call);
}

bool StreamableHttp::read_reply(HttpResponse response, const Message& message, Receiver reply, Call call) {
  const int status = response.status();
  const std::optional<McpSession> resumable = message.stateless ? std::nullopt : std::optional(session());
  if (replies_.read(std::move(response), resumable, reply, call)) return true;
  if (message.method != "initialize") return false;
  // The status tells the host that another transport is worth a try.
  throw Error(Status::protocol, "the server met `initialize` with HTTP " + std::to_string(status) + " and no answer",
              "Check the server's `url` and `transport`.")
      .with_detail({}, status);
}

HttpResponse StreamableHttp::post(const Message& message, Call call) {
  const bool opens_session = message.method == "initialize";
  const std::string session_id = message.stateless || opens_session ? std::string() : session().id;
  HttpResponse response = remote_.send("POST", message_headers(message, session_id), call, message.json);
  if (!response.ok()) throw_refusal(response, !session_id.empty(), call);

  // Some servers name the session only later, or give it a new id.
  const std::string_view named = message.stateless ? "" : response.header(session_header);
  if (opens_session || (!named.empty() && named != session_id)) {
    const MutexLock lock(mutex_);
    if (opens_session) session_ = {};
    session_.id = named;
  }
  return response;
}

void StreamableHttp::throw_refusal(HttpResponse& response, bool in_session, Call call) {
  Error error = sdk::refusal(response, call);
  if (in_session && says_session_is_unknown(error)) {
    session_lost_ = true;
    error.status = Status::session_lost;
    error.stage = Stage::unknown;
    error.message = "the server has forgotten the session: " + error.message;
    error.hint = "If this goes on, the server may run as several instances that don't share their sessions.";
    error.not_run = true;
  }
  throw std::move(error);
}

void StreamableHttp::open_server_stream(std::string_view protocol_version) {
  const MutexLock lock(mutex_);
  session_.protocol_version = protocol_version;
  if (!server_stream_)
    server_stream_.emplace(
        remote_, [this] { return session(); }, receiver_, lifetime_.call());
}

ServerStream* StreamableHttp::server_stream() {
  const MutexLock lock(mutex_);
  return server_stream_ ? &*server_stream_ : nullptr;
}

McpSession StreamableHttp::session() const {
  const MutexLock lock(mutex_);
  return session_;
}

void StreamableHttp::close() noexcept {
  lifetime_.end();
  try {
    const McpSession ending = session();
    if (ending.id.empty() || session_lost_) return;
    const CallScope briefly(time_to_end_a_session);
    HttpResponse response = remote_.send("DELETE", session_headers(ending), briefly);
    sdk::skip_rest(response, briefly);
  } catch (const std::exception& error) {
    remote_.endpoint.log(LogLevel::debug, std::string("could not end the session: ") + error.what());
  }
}

}  // namespace tenon::http
