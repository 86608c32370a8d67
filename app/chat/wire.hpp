// What differs between providers: the shape of a request, of its messages, and of the stream that answers it.
#pragma once

#include <memory>
#include <span>
#include <tenon/model.hpp>

namespace tenon::chat {

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  ///< As the model wrote them, which may be no JSON.

  bool is_well_formed() const { return json::is_valid(arguments) && json::View(arguments).is_object(); }

  /// Providers refuse a history in which they are not.
  json::View arguments_to_keep() const { return is_well_formed() ? json::View(arguments) : json::View("{}"); }
};

struct ToolOutcome {
  ToolCall call;
  std::string text;
  bool is_error = false;
};

struct Reply {
  std::string text;
  std::vector<ToolCall> calls;
  std::string message;  ///< JSON: all of it as a message for the history, with what the provider wants back.
  bool ran_out_of_tokens = false;
  std::string failure;  ///< The provider's word for why the reply must not be used.
};

struct Request {
  std::string_view system;
  std::span<const std::string> messages;
  std::string_view tools;  ///< JSON, from tool_definitions(). Empty for none.
  size_t max_tokens = 0;
};

/// Providers refuse a history with an empty message.
inline constexpr std::string_view no_reply = "(no reply)";

/// Puts one reply together.
class ReplyReader {
 public:
  ReplyReader() = default;
  ReplyReader(const ReplyReader&) = delete;
  ReplyReader& operator=(const ReplyReader&) = delete;
  virtual ~ReplyReader() = default;

  /// Takes one event of the stream, and returns the text that it adds.
  virtual std::string take(json::View event) = 0;

  /// Nothing if the model has not said that it is done.
  virtual std::optional<Reply> finish() = 0;
};

struct Wire {
  std::string (*url)(std::string base);
  Pairs (*headers)();
  /// Adds to `model`, `stream`, `temperature` and `tools`, which are the same for all.
  void (*complete_body)(json::Object& body, const Request& request, std::string_view url);
  std::unique_ptr<ReplyReader> (*reader)();
  std::vector<std::string> (*outcome_messages)(std::span<const ToolOutcome> outcomes);
};

const Wire& openai_wire();
const Wire& anthropic_wire();

/// Both take this shape.
inline std::string text_message(std::string_view role, std::string_view text) {
  return json::Object().add("role", role).add("content", text).take();
}

}  // namespace tenon::chat
