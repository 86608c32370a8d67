#include "streamable_http.hpp"

#include <Poco/String.h>

#include <array>
#include <tenon/sdk/http_response.hpp>

namespace tenon::http {
namespace {

constexpr Millis time_to_end_a_session = std::chrono::seconds(1);

/// Whether the body is the word of the method itself, which has then run. Some servers give that a 4xx status.
bool comes_from_the_method(json::View body) {
  constexpr std::array<int64_t, 2> codes{-32602, -32603};  // invalid params, internal error
  const int64_t code = body["error"]["code"].integer().value_or(0);
  return body["id"].is_number() && (body["result"] || std::find(codes.begin(), codes.end(), code) != codes.end());
}

/// The specification says 404. Servers that follow the SDKs' examples say 400, and why.
bool says_session_is_unknown(const Error& refusal) {
  constexpr int64_t method_not_found = -32601;
  const json::View answer(refusal.detail);
  if (comes_from_the_method(answer)) return false;
  if (refusal.http_status == 404) return answer["error"]["code"].integer() != method_not_found;
  if (refusal.http_status != 400) return false;
  constexpr std::array phrases{"no valid session",  "invalid session", "invalid or missing session", "unknown session",
                               "session not found", "session expired", "server not initialized"};
  const std::string body = Poco::toLower(refusal.detail);
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](const char* phrase) { return body.find(phrase) != std::string::npos; });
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
  lifetime_.run(call, [&](Call open) { post(message, reply, open); });
}

void StreamableHttp::post(const Message& message, Receiver reply, Call call) {
  const bool is_request = message.kind == Message::Kind::request;
  const bool opens_session = message.method == "initialize";
  // Listing makes no server ask a question.
  if (is_request && !message.stateless && !message.method.ends_with("/list")) let_server_stream_open(call);

  const std::string session_id = message.stateless || opens_session ? std::string() : session().id;
  HttpResponse response = remote_.send("POST", message_headers(message, session_id), call, message.json);
  if (!response.ok()) throw explain_refusal(response, !session_id.empty(), call);

  if (opens_session) {
    const std::lock_guard lock(mutex_);
    session_ = {std::string(response.header(session_header)), {}};
  }
  if (is_request) {
    return replies_.read(std::move(response), message.stateless ? std::nullopt : std::optional(session()), reply, call);
  }
  sdk::skip_rest(response, call);
  if (message.method == "notifications/initialized") open_server_stream(message.protocol_version);
}

Error StreamableHttp::explain_refusal(HttpResponse& response, bool in_session, Call call) {
  Error error = sdk::refusal(response, call);
  if (in_session && says_session_is_unknown(error)) {
    session_lost_ = true;
    error.status = Status::session_lost;
    error.message = "the server has forgotten the session: " + error.message;
    error.hint = "If this goes on, the server may run as several instances that don't share their sessions.";
    error.not_run = true;
  }
  return error;
}

void StreamableHttp::open_server_stream(std::string_view protocol_version) {
  const std::lock_guard lock(mutex_);
  session_.protocol_version = protocol_version;
  if (!server_stream_) server_stream_.emplace(remote_, session_, receiver_, lifetime_.call());
}

void StreamableHttp::let_server_stream_open(Call call) {
  std::unique_lock lock(mutex_);
  if (!server_stream_) return;
  ServerStream& stream = *server_stream_;
  lock.unlock();
  stream.give_head_start(call);
}

McpSession StreamableHttp::session() const {
  const std::lock_guard lock(mutex_);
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
