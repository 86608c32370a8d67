// What differs between the APIs of model providers: the shape of a request, of its messages, and of the stream that
// answers it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tenon/model.hpp>

#include "chat/reply.hpp"

namespace tenon::chat {

/// The result of one of the model's tool calls, as the model gets it.
struct ToolOutcome {
  ToolCall call;
  std::string text;
  bool is_error = false;
  std::vector<std::string> images;  ///< As `data:` URLs. Only for an ApiFormat that takes them.

  /// For an API that has no other way to mark a failure.
  std::string marked_text() const { return is_error ? "Error: " + text : text; }
};

/// One request to a model, in no provider's format.
struct Request {
  std::string_view system;
  std::span<const std::string> messages;
  std::string_view tools;  ///< JSON, from tool_definitions(). Empty for none.
  size_t max_tokens = 0;
  bool is_sampling = false;        ///< It is a server's, so `llm.body` cannot raise max_tokens.
  bool asks_for_reasoning = true;  ///< On the Responses API, in its encrypted form.

  bool has_tools() const { return tools.size() > 2; }
};

/// The text that stands in for an empty reply, since providers refuse a history with an empty message.
inline constexpr std::string_view no_reply = "(no reply)";

/// Assembles one Reply from the events of one API.
class ReplyReader {
 public:
  ReplyReader() = default;
  ReplyReader(const ReplyReader&) = delete;
  ReplyReader& operator=(const ReplyReader&) = delete;
  virtual ~ReplyReader() = default;

  /// Takes one event of the stream, and returns the text that it adds.
  virtual std::string take(std::string_view type, json::View event) = 0;

  /// Takes the answer of a provider that does not stream.
  virtual void take_whole(json::View answer) = 0;

  /// Whether the model has said that it is done.
  virtual bool is_complete() const = 0;

  /// Whether the stream's last event has come, though the server may leave the response open.
  virtual bool has_last_event() const = 0;

  /// Call it once. Nothing if the reply is not complete. `has_end_mark` says that the stream ended with `[DONE]`.
  virtual std::optional<Reply> finish(bool has_end_mark) = 0;
};

/// The functions that write the requests and read the replies of one API.
struct ApiFormat {
  std::string (*url)(std::string base);
  Pairs (*headers)();
  /// Adds to `model`, `stream` and `temperature`, which are the same for all.
  void (*complete_body)(json::Object& body, const Request& request, const ModelConnection& connection);
  std::unique_ptr<ReplyReader> (*reader)();
  std::vector<std::string> (*outcome_messages)(std::span<const ToolOutcome> outcomes);
  /// A message of the history without its reasoning and its images. Empty if it held nothing else.
  std::string (*plain_message)(json::View message);
  bool takes_images = false;  ///< In the results of tools.
  /// Reasoning is valid only after the very system prompt, tools and messages that it first came after.
  bool binds_reasoning = false;
};

const ApiFormat& completions_format();
const ApiFormat& responses_format();
const ApiFormat& anthropic_format();

/// Returns a message of plain text, in the shape that all the APIs take.
inline std::string text_message(std::string_view role, std::string_view text) {
  return json::Object().add("role", role).add("content", text).take();
}

/// `base_url` may be given with the path of either of OpenAI's APIs.
inline std::string with_openai_path(std::string base, std::string_view path) {
  for (const std::string_view known : {"/chat/completions", "/responses"}) {
    if (base.ends_with(known)) base.erase(base.size() - known.size());
  }
  return base.append(path);
}

const ApiFormat& format_of(ModelApi api);

/// JSON: `request` in the form of the connection's API, with `llm.body` laid over it.
std::string request_body(const ModelConnection& connection, const Request& request);

/// Reads a response with a status of success, be it an event stream or one JSON value. `on_event` gets the text that
/// each event adds, which may be empty. Throws ProviderError for an error in it, and Error if it is not whole.
Reply read_reply(const ModelConnection& connection, HttpResponse response,
                 const std::function<void(std::string_view)>& on_event, Call call);

}  // namespace tenon::chat
