// Chat Completions, as OpenAI has it and as others imitate it.
#include <map>
#include <tenon/digest.hpp>

#include "chat/wire.hpp"

namespace tenon::chat {
namespace {

class CompletionReader final : public ReplyReader {
 public:
  std::string take(json::View event) override {
    const std::vector<json::View> choices = event["choices"].items();
    if (choices.empty()) return {};
    const json::View delta = choices.front()["delta"];
    if (const std::string reason = choices.front()["finish_reason"].text(); !reason.empty()) reason_ = reason;
    delta["tool_calls"].each_item([&](json::View part) { take_call(part); });
    delta["reasoning_details"].each_item([&](json::View detail) { take_reasoning_detail(detail); });
    if (delta["reasoning_content"]) reasoning_ = std::move(reasoning_).value_or("") + delta["reasoning_content"].text();
    if (delta["extra_content"]) extra_ = delta["extra_content"].raw();
    std::string text = delta["content"].text() + delta["refusal"].text();
    text_ += text;
    return text;
  }

  std::optional<Reply> finish() override {
    if (reason_.empty()) return std::nullopt;
    Reply reply{.text = text_, .ran_out_of_tokens = reason_ == "length"};
    constexpr auto failures =
        std::to_array<std::string_view>({"content_filter", "error", "abort", "insufficient_system_resource"});
    if (std::ranges::count(failures, reason_) > 0) reply.failure = reason_;
    json::Array calls;
    for (Draft& draft : drafts_) {
      if (draft.call.id.empty()) draft.call.id = "call_" + random_hex(8);
      if (draft.call.name.empty()) draft.call.name = "unnamed";
      if (draft.call.arguments.empty() && !reply.ran_out_of_tokens) draft.call.arguments = "{}";
      const json::Object function =
          json::Object().add("name", draft.call.name).add("arguments", draft.call.arguments_to_keep().raw());
      calls.add(json::Object()
                    .add("id", draft.call.id)
                    .add("type", "function")
                    .add("function", function)
                    .add("extra_content", json::View(draft.extra)));
      reply.calls.push_back(draft.call);
    }
    json::Object message;
    message.add("role", "assistant");
    if (text_.empty() && !calls.empty()) {
      message.add("content", nullptr);
    } else {
      message.add("content", text_.empty() ? no_reply : text_);
    }
    // Gemini, Vertex AI, OpenRouter and DeepSeek each refuse the next step without their part of this.
    json::Array details;
    for (const Detail& detail : details_)
      details.add(json::Object().add_each(detail.texts).add_members(json::View(detail.rest)));
    message.add("extra_content", json::View(extra_)).add_if(!details.empty(), "reasoning_details", details);
    if (reasoning_) message.add("reasoning_content", *reasoning_);
    reply.message = message.add_if(!calls.empty(), "tool_calls", calls).take();
    return reply;
  }

 private:
  struct Draft {
    std::optional<int64_t> index;
    ToolCall call;
    std::string extra;
  };

  struct Detail {
    std::string rest;  ///< JSON
    std::map<std::string, std::string> texts;
  };

  /// OpenRouter streams a text in pieces, and wants it back whole with its signature.
  void take_reasoning_detail(json::View piece) {
    const json::View last = details_.empty() ? json::View() : json::View(details_.back().rest);
    const bool goes_on = last && !piece["data"] && last["type"].raw() == piece["type"].raw() &&
                         last["index"].raw() == piece["index"].raw();
    if (!goes_on) details_.push_back({json::Object().add_members(piece, {"text", "summary", "signature"}).take()});
    for (const char* key : {"text", "summary", "signature"}) {
      if (piece[key]) details_.back().texts[key] += piece[key].text();
    }
  }

  /// Gemini numbers no call, and some servers number them all 0, so a new id also starts a new one.
  void take_call(json::View part) {
    const std::optional<int64_t> index = part["index"].integer();
    const std::string id = part["id"].text();
    const std::string name = part["function"]["name"].text();
    auto known =
        std::find_if(drafts_.rbegin(), drafts_.rend(), [&](const Draft& draft) { return draft.index == index; });
    const bool is_new = known == drafts_.rend() ||
                        (id.empty() ? !name.empty() && (!index || known->call.is_well_formed()) : id != known->call.id);
    Draft& draft = is_new ? drafts_.emplace_back(Draft{index, {id}}) : *known;
    if (!name.empty()) draft.call.name = name;
    const json::View arguments = part["function"]["arguments"];
    draft.call.arguments += arguments.is_object() ? std::string(arguments.raw()) : arguments.text();
    if (part["extra_content"]) draft.extra = part["extra_content"].raw();
  }

  std::string text_;
  std::optional<std::string> reasoning_;
  std::string extra_;
  std::string reason_;
  std::vector<Detail> details_;
  std::vector<Draft> drafts_;
};

void complete_completion_body(json::Object& body, const Request& request, std::string_view url) {
  json::Array messages;
  if (!request.system.empty()) messages.add(json::Object().add("role", "system").add("content", request.system));
  for (const std::string& message : request.messages) messages.add(json::View(message));
  // OpenAI's newer models refuse the old name, which is the only one that many others know.
  const char* limit = url.starts_with("https://api.openai.com/") ? "max_completion_tokens" : "max_tokens";
  body.add("messages", messages).add_if(request.max_tokens > 0, limit, request.max_tokens);
}

std::vector<std::string> tool_messages(std::span<const ToolOutcome> outcomes) {
  std::vector<std::string> messages;
  for (const ToolOutcome& outcome : outcomes) {
    const std::string content = outcome.is_error ? "Error: " + outcome.text : outcome.text;
    messages.push_back(
        json::Object().add("role", "tool").add("tool_call_id", outcome.call.id).add("content", content).take());
  }
  return messages;
}

}  // namespace

const Wire& openai_wire() {
  static constexpr Wire wire{
      .url =
          [](std::string base) {
            return base.ends_with("/chat/completions") ? base : base.append("/chat/completions");
          },
      .headers = [] { return Pairs(); },
      .complete_body = complete_completion_body,
      .reader = []() -> std::unique_ptr<ReplyReader> { return std::make_unique<CompletionReader>(); },
      .outcome_messages = tool_messages};
  return wire;
}

}  // namespace tenon::chat
