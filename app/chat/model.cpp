#include "chat/model.hpp"

#include <fmt/core.h>

#include <tenon/sdk/event_stream.hpp>
#include <tenon/text.hpp>

namespace tenon::chat {
namespace {

constexpr int overloaded = 529;

bool is_busy(const Error& error) {
  constexpr std::array<int, 6> statuses{429, 500, 502, 503, 504, overloaded};
  return std::ranges::count(statuses, error.http_status) > 0;
}

/// For a failure that comes inside a stream, whose own status was 200.
int status_within(json::View error) {
  if (error["type"].is("overloaded_error")) return overloaded;
  return error["type"].is("rate_limit_error") ? 429 : static_cast<int>(error["code"].integer().value_or(0));
}

}  // namespace

Model::Model(ModelAccess access)
    : access_(std::move(access)), wire_(settings().provider == Provider::anthropic ? anthropic_wire() : openai_wire()) {
  const std::string_view base = access_.endpoint.url();
  const std::string_view path = base.substr(0, base.find('?'));
  url_ = wire_.url(std::string(path.substr(0, path.find_last_not_of('/') + 1))).append(base.substr(path.size()));
}

Reply Model::ask(const Request& request, const TakeText& take_text, Call call) const {
  json::Object body;
  body.add("model", settings().model)
      .add("stream", true)
      .add_if(request.tools.size() > 2, "tools", json::View(request.tools));
  if (settings().temperature) body.add("temperature", *settings().temperature);
  wire_.complete_body(body, request, url_);

  bool has_spoken = false;
  const auto pass_on = [&](std::string_view text) {
    has_spoken = true;
    take_text(text);
  };
  constexpr Millis longest_pause = std::chrono::seconds(8);
  for (Millis pause(500);; pause *= 2) {
    try {
      return ask_once(body.raw(), pass_on, call);
    } catch (Error& error) {
      error.server = "llm";
      error.message = access_.without_secrets(std::move(error.message));
      if (error.status == Status::timeout) error.hint = "If the model is slow to start, raise llm.timeout.";
      if (!is_busy(error) || has_spoken || pause > longest_pause) throw std::move(error).at(Stage::call);
      access_.endpoint.log(LogLevel::warning, fmt::format("{}; trying again", error.message));
    }
    call.sleep(pause);
  }
}

Reply Model::ask_once(std::string_view body, const TakeText& take_text, Call call) const {
  CallScope silence(call, settings().timeout);
  Pairs headers = wire_.headers();
  headers.insert(headers.end(),
                 {{"Content-Type", "application/json"}, {"Accept", std::string(sdk::event_stream_type)}});
  HttpResponse response = access_.http.send(access_.endpoint, {"POST", url_, std::move(headers), body}, silence);
  if (!response.ok()) {
    const std::string said = response.read_all(access_.endpoint.max_message_bytes(), silence);
    const json::View whole(said);
    Error error =
        refusal(response.status(), whole.is_array() && !whole.items().empty() ? whole.items().front() : whole);
    // The HTTP client has waited as often and as long as is bearable.
    if (const std::string_view wait = response.header("Retry-After"); response.status() == 429 && !wait.empty()) {
      error.http_status = 0;
      error.hint = fmt::format("It asks for a pause (Retry-After: {}).", excerpt(printable(wait), 40));
    }
    throw std::move(error);
  }
  if (!response.has_type(sdk::event_stream_type))
    throw Error(Status::protocol, "the answer is no event stream", "Check llm.base_url and llm.type.");

  const std::unique_ptr<ReplyReader> reader = wire_.reader();
  sdk::EventStream events(std::move(response), access_.endpoint);
  size_t bytes = 0;
  for (auto event = events.next(silence); event && event->data != "[DONE]"; event = events.next(silence)) {
    if (bytes += event->data.size(); bytes > access_.endpoint.max_message_bytes())
      throw access_.endpoint.message_too_large();
    if (!json::is_valid(event->data)) throw Error(Status::protocol, "the stream has an event that is no JSON");
    const json::View data(event->data);
    if (data["error"]) throw refusal(status_within(data["error"]), data);
    if (const std::string text = reader->take(data); !text.empty()) take_text(text);
    silence.restart(settings().timeout);
  }
  std::optional<Reply> reply = reader->finish();
  if (!reply)
    throw Error(Status::unavailable, "the reply was cut short", "No tool of that reply was called. Try again.");
  if (!reply->failure.empty())
    throw Error(Status::remote, "the provider stopped the reply: " + reply->failure,
                "No tool of that reply was called.");
  return std::move(*reply);
}

Error Model::refusal(int status, json::View said) const {
  constexpr size_t longest_cause = 600;
  const json::View error = said["error"];
  const std::string cause = access_.without_secrets(error["message"].text(error.text(said.raw())));
  Error failure(Status::remote,
                fmt::format("the provider {}: {}", status == 0 ? "failed" : fmt::format("answered {}", status),
                            excerpt(printable(cause), longest_cause)));
  if (status == 401 || status == 403) failure.hint = "Check llm.api_key.";
  if (status == 400 || status == 413) failure.hint = "If the conversation has grown too long, /clear starts a new one.";
  if (status == 404) failure.hint = "Check llm.model and llm.base_url.";
  failure.http_status = error["code"].is("insufficient_quota") ? 0 : status;  // waiting does not help with that
  return failure;
}

std::string sampled_text(json::View message) {
  const json::View content = message["content"];
  std::string text;
  for (const json::View block : content.is_array() ? content.items() : std::vector{content}) {
    if (!block["type"].is("text")) throw Error(Status::unsupported, "this client samples only text");
    text += (text.empty() ? "" : "\n") + printable(block["text"].text());
  }
  return text;
}

std::string Model::sample(const Sampling& request) const {
  std::vector<std::string> messages;
  for (const json::View message : request.params["messages"].items())
    messages.push_back(text_message(message["role"].is("assistant") ? "assistant" : "user", sampled_text(message)));
  auto limit = static_cast<size_t>(std::max<int64_t>(1, request.params["maxTokens"].integer().value_or(1024)));
  if (settings().max_tokens > 0) limit = std::min(limit, settings().max_tokens);
  const std::string system = printable(request.params["systemPrompt"].text());
  const Reply reply = ask(
      {.system = system, .messages = messages, .max_tokens = limit}, [](std::string_view) {}, request.call);
  return json::Object()
      .add("role", "assistant")
      .add("model", settings().model)
      .add("content", json::Object().add("type", "text").add("text", reply.text))
      .add("stopReason", reply.ran_out_of_tokens ? "maxTokens" : "endTurn")
      .take();
}

}  // namespace tenon::chat
