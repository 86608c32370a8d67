#include "chat/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tenon/sdk/event_stream.hpp>
#include <tenon/text.hpp>

#include "chat/api_format.hpp"
#include "chat/provider_error.hpp"

namespace tenon::chat {

Model::Model(ModelConnection connection) : connection_(std::move(connection)), format_(format_of(connection_.api)) {
  const std::string_view base = connection_.access.endpoint.url();
  const std::string_view path = base.substr(0, base.find('?'));
  url_ = format_.url(std::string(path.substr(0, path.find_last_not_of('/') + 1))).append(base.substr(path.size()));
}

bool Model::is_told_to_think() const {
  const json::View thinking = json::View(connection_.body)["thinking"];
  return thinking && !thinking["type"].is("disabled");
}

Reply Model::ask(Request request, const TakeText& take_text, Call call) const try {
  bool has_streamed_text = false;
  const auto pass_on = [&](std::string_view text) {
    has_streamed_text = true;
    take_text(text);
  };
  constexpr Millis longest_pause = std::chrono::seconds(8);
  for (Millis pause(500);; pause *= 2) {
    try {
      request.asks_for_reasoning = !lacks_reasoning_;
      Reply reply = ask_once(request_body(connection_, request), pass_on, call);
      if (!has_streamed_text && !reply.text.empty()) take_text(reply.text);
      return reply;
    } catch (const ProviderError& failure) {
      if (failure.member == "include" && request.asks_for_reasoning && !has_streamed_text) {
        lacks_reasoning_ = true;
        continue;
      }
      if (!failure.is_transient || has_streamed_text || pause > longest_pause) throw;
      connection_.access.endpoint.log(LogLevel::warning, fmt::format("{}; trying again", failure.message));
      call.sleep(failure.pause.value_or(pause));
    }
  }
} catch (Error& error) {
  error.server = "llm";
  error.message = connection_.access.without_secrets(std::move(error.message));
  if (error.status == Status::timeout) error.hint = "If the model is slow to start, raise llm.timeout.";
  throw std::move(error).at(Stage::call);
}

Reply Model::ask_once(std::string_view body, const TakeText& take_text, Call call) const {
  constexpr size_t longest_reason = 200;
  const ModelAccess& access = connection_.access;
  CallScope idle_timeout(call, settings().timeout);
  Pairs headers = format_.headers();
  headers.insert(headers.end(),
                 {{"Content-Type", "application/json"}, {"Accept", std::string(sdk::event_stream_type)}});
  HttpResponse response = access.http.send(access.endpoint, {"POST", url_, std::move(headers), body}, idle_timeout);
  if (!response.ok())
    throw error_in_response(connection_, response,
                            response.read_all(access.endpoint.max_message_bytes(), idle_timeout));

  const auto on_event = [&](std::string_view text) {
    if (!text.empty()) take_text(text);
    idle_timeout.restart(settings().timeout);
  };
  Reply reply = read_reply(connection_, std::move(response), on_event, idle_timeout);
  if (reply.failure.empty()) return reply;
  const std::string reason = excerpt(printable(access.without_secrets(reply.failure)), longest_reason);
  throw Error(Status::remote, "the provider stopped the reply: " + reason, "No tool of that reply was called.");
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
      {.system = system, .messages = messages, .max_tokens = limit, .is_sampling = true}, [](std::string_view) {},
      request.call);
  return json::Object()
      .add("role", "assistant")
      .add("model", settings().model)
      .add("content", json::Object().add("type", "text").add("text", reply.text))
      .add("stopReason", reply.ran_out_of_tokens ? "maxTokens" : "endTurn")
      .take();
}

}  // namespace tenon::chat
