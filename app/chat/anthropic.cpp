// Anthropic's Messages API.
#include <map>

#include "chat/wire.hpp"

namespace tenon::chat {
namespace {

class MessageReader final : public ReplyReader {
 public:
  std::string take(json::View event) override {
    const json::View type = event["type"];
    const json::View delta = event["delta"];
    if (type.is("message_delta")) reason_ = delta["stop_reason"].text(reason_);
    if (type.is("message_stop")) is_done_ = true;
    if (!type.is("content_block_start") && !type.is("content_block_delta")) return {};

    Block& block = blocks_[event["index"].integer().value_or(0)];
    if (event["content_block"]) block.start = event["content_block"].raw();
    std::string text = delta["text"].text() + event["content_block"]["text"].text();
    block.body += text + delta["partial_json"].text() + delta["thinking"].text();
    block.signature += delta["signature"].text();
    return text;
  }

  std::optional<Reply> finish() override {
    if (!is_done_) return std::nullopt;
    Reply reply{.ran_out_of_tokens = reason_ == "max_tokens" || reason_ == "model_context_window_exceeded"};
    if (reason_ == "refusal") reply.failure = reason_;
    json::Array content;
    for (const auto& [index, block] : blocks_) add_block(block, content, reply);
    if (content.empty()) content.add(json::Object().add("type", "text").add("text", no_reply));
    reply.message = json::Object().add("role", "assistant").add("content", content).take();
    return reply;
  }

 private:
  struct Block {
    std::string start;
    std::string body;
    std::string signature;
  };

  static void add_block(const Block& block, json::Array& content, Reply& reply) {
    const json::View start(block.start);
    const json::View type = start["type"];
    json::Object kept;
    kept.add("type", type);
    if (type.is("text")) {
      reply.text += block.body;
      if (block.body.find_first_not_of(" \n") != std::string::npos) content.add(kept.add("text", block.body));
    } else if (type.is("tool_use")) {
      const bool has_none = block.body.empty() && !reply.ran_out_of_tokens;
      const ToolCall& call = reply.calls.emplace_back(ToolCall{
          start["id"].text(), start["name"].text(), has_none ? std::string(start["input"].raw()) : block.body});
      content.add(kept.add("id", call.id).add("name", call.name).add("input", call.arguments_to_keep()));
    } else if (type.is("thinking")) {
      content.add(kept.add("thinking", block.body).add("signature", block.signature));
    } else if (start) {
      content.add(start);
    }
  }

  std::map<int64_t, Block> blocks_;
  std::string reason_;
  bool is_done_ = false;
};

void complete_message_body(json::Object& body, const Request& request, std::string_view /*url*/) {
  constexpr size_t usual_max_tokens = 8192;  // it is required
  json::Array messages;
  for (const std::string& message : request.messages) messages.add(json::View(message));
  body.add("max_tokens", request.max_tokens > 0 ? request.max_tokens : usual_max_tokens);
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

}  // namespace

const Wire& anthropic_wire() {
  static constexpr Wire wire{
      .url = [](std::string base) { return base.append(base.ends_with("/v1") ? "/messages" : "/v1/messages"); },
      .headers =
          [] {
            return Pairs{{"anthropic-version", "2023-06-01"}};
          },
      .complete_body = complete_message_body,
      .reader = []() -> std::unique_ptr<ReplyReader> { return std::make_unique<MessageReader>(); },
      .outcome_messages = result_message};
  return wire;
}

}  // namespace tenon::chat
