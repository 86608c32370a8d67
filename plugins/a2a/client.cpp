#include "client.hpp"

#include <cctype>
#include <tenon/sdk/configured_header.hpp>
#include <tenon/sdk/event_stream.hpp>
#include <tenon/sdk/http_response.hpp>

namespace tenon::a2a {
namespace {

constexpr std::string_view plain_json = "application/json";
constexpr std::string_view a2a_json = "application/a2a+json";

/// JSON-RPC names an error by its code, and HTTP+JSON 1.0 by its reason.
struct ErrorCode {
  int64_t code;
  std::string_view reason;
};

constexpr ErrorCode invalid_request{-32600, "INVALID_REQUEST"};
constexpr ErrorCode method_not_found{-32601, "METHOD_NOT_FOUND"};
constexpr ErrorCode task_not_found{-32001, "TASK_NOT_FOUND"};
constexpr ErrorCode unsupported_operation{-32004, "UNSUPPORTED_OPERATION"};
constexpr ErrorCode content_type_not_supported{-32005, "CONTENT_TYPE_NOT_SUPPORTED"};
constexpr ErrorCode version_not_supported{-32009, "VERSION_NOT_SUPPORTED"};

bool has_error_code(const Error& error, const ErrorCode& wanted) {
  if (error.status != Status::remote) return false;
  const json::View object(error.detail);
  bool found = object["code"].integer() == wanted.code;
  object["details"].each_item([&](json::View detail) { found = found || detail["reason"].is(wanted.reason); });
  return found;
}

/// A server that does not know the type says so, or else finds no request in the body that it left unread.
bool may_refuse_media_type(const Error& error) {
  // An agent also gives this error for the type of a part, perhaps after it has begun.
  const bool names_it =
      has_error_code(error, content_type_not_supported) && error.message.find(a2a_json) != std::string::npos;
  return error.http_status == 415 || names_it || has_error_code(error, invalid_request);
}

/// "upstream" and "downstream" don't count.
bool mentions_streams(std::string_view text) {
  for (size_t at = text.find("stream"); at != std::string_view::npos; at = text.find("stream", at + 1)) {
    if (at == 0 || std::isalpha(static_cast<unsigned char>(text[at - 1])) == 0) return true;
  }
  return text.find("Stream") != std::string_view::npos;
}

/// HTTP+JSON 0.3 sends the error object bare.
json::View error_in(json::View body) {
  if (body["error"].is_object()) return body["error"];
  return body["code"].integer().value_or(0) < 0 ? body : json::View();
}

Error agent_error(json::View object, int http_status = 0) {
  const std::string said = sdk::one_line(object["message"].text(object.raw()));
  return Error(Status::remote, "the agent answered with an error: " + said)
      .with_detail(std::string(object.raw()), http_status);
}

Error failure_of(HttpResponse& response, Call call) {
  Error error = sdk::refusal(response, call);
  if (!json::is_valid(error.detail)) return error;
  const json::View object = error_in(json::View(error.detail));
  return object ? agent_error(object, error.http_status) : error;
}

json::View payload_of(json::View body) {
  if (const json::View object = error_in(body)) throw agent_error(object);
  return body["result"] ? body["result"] : body;
}

void relay_events(sdk::EventStream events, const Client::PayloadHandler& handler, Call call) {
  for (;;) {
    const std::optional<sdk::SseEvent> event = events.next(call);
    if (!event) break;
    if (!json::is_valid(event->data)) continue;  // a heartbeat, or a marker such as [DONE]
    const json::View body(event->data);
    if (event->type == "error") throw agent_error(body["error"].is_object() ? body["error"] : body);
    if (handler(payload_of(body))) continue;
    sdk::skip_rest(events.response(), call);
    return;
  }
}

}  // namespace

Client::Client(HttpClient http, Endpoint endpoint)
    : http_(http),
      endpoint_(endpoint),
      needs_plain_json_(sdk::configured_header(endpoint, "Content-Type").starts_with(plain_json)) {}

void Client::exchange(const Request& request, const PayloadHandler& handler, Call call) const {
  if (request.dialect != Dialect::rest_1_0 || needs_plain_json_) return exchange_as(plain_json, request, handler, call);
  bool was_taken = false;
  const auto take = [&](json::View payload) {
    was_taken = true;
    return handler(payload);
  };
  try {
    return exchange_as(a2a_json, request, take, call);
  } catch (const Error& error) {
    if (was_taken || request.body.empty() || !may_refuse_media_type(error)) throw;
  }
  exchange_as(plain_json, request, handler, call);
  needs_plain_json_ = true;
}

void Client::exchange_as(std::string_view media_type, const Request& request, const PayloadHandler& handler,
                         Call call) const {
  std::string accepted = request.streams ? "text/event-stream, " : "";
  if (media_type != plain_json) accepted.append(media_type).append(", ");
  Pairs headers{{"A2A-Version", is_legacy(request.dialect) ? "0.3" : "1.0"}, {"Accept", accepted.append(plain_json)}};
  if (!request.body.empty()) headers.emplace_back("Content-Type", media_type);
  HttpResponse response =
      cookies_.send(http_, endpoint_, {request.method, request.url, std::move(headers), request.body}, call);
  if (!response.ok()) throw failure_of(response, call);

  // Agents mislabel both kinds of body, and the first bytes tell them apart.
  const std::string_view start = sdk::first_content(response, call);
  if (sdk::is_event_stream(response, start)) {
    if (!start.empty()) relay_events({std::move(response), endpoint_, {}, start}, handler, call);
    return;
  }
  const std::string body = read_json(response, start, call);
  handler(payload_of(json::View(body)));
}

std::string Client::fetch(const Url& url, Call call) const {
  const Pairs headers{{"A2A-Version", "1.0"}, {"Accept", "application/json"}};
  HttpResponse response = cookies_.send(http_, endpoint_, {"GET", url.text(), headers, {}}, call);
  if (!response.ok()) throw sdk::refusal(response, call);
  if (response.has_type(sdk::event_stream_type)) throw Error(Status::protocol, url.display() + " is an event stream");
  return read_json(response, sdk::first_content(response, call), call);
}

std::string Client::read_json(HttpResponse& response, std::string_view start, Call call) const {
  std::string body;
  for (std::string_view bytes = start; !bytes.empty(); bytes = response.read(call)) {
    if (body.size() + bytes.size() > endpoint_.max_message_bytes()) throw endpoint_.message_too_large();
    body += bytes;
  }
  if (!json::is_valid(body)) throw sdk::unexpected_body(response, "JSON", call, body);
  return body;
}

bool is_misdirected(const Error& error) {
  if (is_unknown_task(error)) return false;
  const int status = error.http_status;
  return status == 404 || status == 405 || status == 415 || status == 501 || has_error_code(error, method_not_found) ||
         has_error_code(error, version_not_supported) || is_invalid_request(error);
}

// The code alone proves nothing: an agent may also give it for work that it has begun.
bool refuses_streaming(const Error& error) {
  return has_error_code(error, unsupported_operation) && mentions_streams(error.message);
}

bool is_unknown_task(const Error& error) { return has_error_code(error, task_not_found); }

bool is_invalid_request(const Error& error) { return has_error_code(error, invalid_request); }

}  // namespace tenon::a2a
