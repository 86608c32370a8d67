// Anthropic's Messages API.
#include <algorithm>
#include <map>

#include "chat/api_format.hpp"

namespace tenon::chat {
namespace {

bool is_thinking_block(json::View block) {
  return block["type"].is("thinking") || block["type"].is("redacted_thinking");
}

/// Makes an assistant's message of the blocks. The API refuses one that is empty or ends in thinking.
std::string assistant_message(std::span<const std::string> blocks) {
  json::Array content;
  for (const std::string& block : blocks) content.add(json::View(block));
  if (blocks.empty() || is_thinking_block(json::View(blocks.back())))
    content.add(json::Object().add("type", "text").add("text", no_reply));
  return json::Object().add("role", "assistant").add("content", content).take();
}

class MessageReader final : public ReplyReader {
 public:
  std::string take(std::string_view type, json::View event) override {
    const json::View delta = event["delta"];
    if (type == "message_delta") reason_ = delta["stop_reason"].text(reason_);
    if (type == "message_stop") has_stopped_ = true;
    if (type != "content_block_start" && type != "content_block_delta") return {};

    Block& block = blocks_[event["index"].integer().value_or(0)];
    if (event["content_block"]) return block.begin(event["content_block"]);
    std::string text = delta["text"].text();
    if (block.start.empty() && !text.empty()) block.start = R"({"type":"text"})";
    block.body += text + delta["partial_json"].text() + delta["thinking"].text();
    block.signature += delta["signature"].text();
    return text;
  }

  void take_whole(json::View answer) override {
    int64_t index = 0;
    answer["content"].each_item([&](json::View block) { blocks_[index++].begin(block); });
    reason_ = answer["stop_reason"].text();
    has_stopped_ = answer["content"].is_array();
  }

  bool is_complete() const override { return has_stopped_ || !reason_.empty(); }
  bool has_last_event() const override { return has_stopped_; }

  std::optional<Reply> finish(bool /*has_end_mark*/) override {
    if (!is_complete()) return std::nullopt;
    Reply reply{.ran_out_of_tokens = is_token_limit(reason_), .is_paused = reason_ == "pause_turn"};
    std::vector<std::string> content;
    for (const auto& [index, block] : blocks_) {
      if (std::string kept = read_block(block, reply); !kept.empty()) content.push_back(std::move(kept));
    }
    reply.messages = {assistant_message(content)};
    reply.check_stop_reason(reason_);
    return reply;
  }

 private:
  struct Block {
    /// Returns the text that it starts with.
    std::string begin(json::View first) {
      start = first.raw();
      body += first["text"].text() + first["thinking"].text();
      return first["text"].text();
    }

    std::string start;
    std::string body;
    std::string signature;
  };

  /// Adds the block to `reply`, and returns it for the history. Empty if the API would refuse it there.
  static std::string read_block(const Block& block, Reply& reply) {
    const json::View start(block.start);
    const json::View type = start["type"];
    if (type.is("text")) {
      reply.text += block.body;
      if (block.body.find_first_not_of(" \t\r\n") == std::string::npos) return {};
      return json::Object().add("type", type).add("text", block.body).take();
    }
    if (type.is("thinking")) {
      const std::string signature = block.signature.empty() ? start["signature"].text() : block.signature;
      if (signature.empty() && reply.ran_out_of_tokens) return {};
      return json::Object().add("type", type).add("thinking", block.body).add("signature", signature).take();
    }
    if (!type.is("tool_use") && !start["input"]) return type.is_string() ? block.start : "";

    const bool is_streamed = !block.body.empty() || reply.ran_out_of_tokens;
    ToolCall call{start["id"].text(), start["name"].text(), is_streamed ? block.body : arguments_text(start["input"])};
    if (type.is("tool_use")) call = reply.add_call(std::move(call));  // the provider runs the other kinds
    json::Object kept;
    kept.add_members(start, {"id", "name", "input"}).add("id", call.id).add("name", call.name);
    return kept.add("input", call.arguments_to_keep()).take();
  }

  std::map<int64_t, Block> blocks_;
  std::string reason_;
  bool has_stopped_ = false;
};

/// The API requires a limit, and one above the budget for thinking.
size_t reply_limit(const Request& request, json::View extra) {
  constexpr size_t usual = 8192;
  const auto budget =
      static_cast<size_t>(std::max<int64_t>(0, extra["thinking"]["budget_tokens"].integer().value_or(0)));
  if (request.max_tokens == 0) return usual + budget;
  return request.max_tokens > budget ? request.max_tokens : request.max_tokens + budget;
}

void complete_message_body(json::Object& body, const Request& request, const ModelConnection& connection) {
  json::Array messages;
  for (const std::string& message : request.messages) messages.add(json::View(message));
  body.add_if(request.has_tools(), "tools", json::View(request.tools));
  body.add("max_tokens", reply_limit(request, json::View(connection.body)));
  body.add_if(!request.system.empty(), "system", request.system).add("messages", messages);
}

std::vector<std::string> result_message(std::span<const ToolOutcome> outcomes) {
  json::Array results;
  for (const ToolOutcome& outcome : outcomes) {
    results.add(json::Object()
                    .add("type", "tool_result")
                    .add("tool_use_id", outcome.call.id)
                    .add("content", outcome.text)
                    .add_if(outcome.is_error, "is_error", true));
  }
  return {json::Object().add("role", "user").add("content", results).take()};
}

std::string without_thinking_blocks(json::View message) {
  const std::vector<json::View> blocks = message["content"].items();
  if (std::ranges::none_of(blocks, is_thinking_block)) return std::string(message.raw());
  std::vector<std::string> others;
  for (const json::View block : blocks) {
    if (!is_thinking_block(block)) others.emplace_back(block.raw());
  }
  return assistant_message(others);
}

std::string messages_url(std::string base) {
  if (base.ends_with("/v1/messages")) return base;
  return base.append(base.ends_with("/v1") ? "/messages" : "/v1/messages");
}

}  // namespace

const ApiFormat& anthropic_format() {
  static constexpr ApiFormat format{
      .url = messages_url,
      .headers =
          [] {
            return Pairs{{"anthropic-version", "2023-06-01"}};
          },
      .complete_body = complete_message_body,
      .reader = []() -> std::unique_ptr<ReplyReader> { return std::make_unique<MessageReader>(); },
      .outcome_messages = result_message,
      .plain_message = without_thinking_blocks,
      .binds_reasoning = true};
  return format;
}

}  // namespace tenon::chat
