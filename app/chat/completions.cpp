// Chat Completions, as OpenAI has it and as others imitate it.
#include <algorithm>
#include <map>

#include "chat/api_format.hpp"

namespace tenon::chat {
namespace {

json::Object text_part(std::string_view text) { return json::Object().add("type", "text").add("text", text); }

/// Of content that is a text, one part or a list of parts.
std::string text_of_content(json::View content) {
  if (content.is_object()) return content["type"].is("thinking") ? "" : content["text"].text();
  std::string text = content.text();
  content.each_item([&](json::View part) { text += text_of_content(part); });
  return text;
}

/// A model's reasoning, which each provider wants back in the form that it came in. Several refuse the next step
/// without it, and others refuse any form but their own.
class Reasoning {
 public:
  void take(json::View delta) {
    for (const char* key : {"reasoning_content", "reasoning"}) {
      if (delta[key].is_string()) texts_[key] += delta[key].text();
    }
    delta["reasoning_details"].each_item([&](json::View detail) { take_detail(detail); });
    delta["content"].each_item([&](json::View part) { thinking_ += text_of_content(part["thinking"]); });
  }

  /// Mistral's, which is a part of the content.
  const std::string& thinking() const { return thinking_; }

  void add_to(json::Object& message) const {
    json::Array details;
    for (const Detail& detail : details_)
      details.add(json::Object().add_each(detail.texts).add_members(json::View(detail.rest)));
    message.add_if(!details.empty(), "reasoning_details", details);
    for (const auto& [key, text] : texts_) {
      const bool adds_nothing = key == "reasoning" && (text.empty() || !details.empty());
      message.add_if(!adds_nothing, key, text);
    }
  }

 private:
  struct Detail {
    std::string rest;  ///< JSON
    std::map<std::string, std::string> texts;
  };

  /// OpenRouter streams a text in pieces, and wants it back whole with its signature.
  void take_detail(json::View piece) {
    const json::View last = details_.empty() ? json::View() : json::View(details_.back().rest);
    const bool goes_on = last && !piece["data"] && last["type"].raw() == piece["type"].raw() &&
                         last["index"].raw() == piece["index"].raw();
    if (!goes_on) details_.push_back({json::Object().add_members(piece, {"text", "summary", "signature"}).take()});
    for (const char* key : {"text", "summary", "signature"}) {
      if (piece[key]) details_.back().texts[key] += piece[key].text();
    }
  }

  std::map<std::string, std::string> texts_;
  std::vector<Detail> details_;
  std::string thinking_;
};

/// Assembles a Reply from the chunks of Chat Completions.
class CompletionReader final : public ReplyReader {
 public:
  std::string take(std::string_view /*type*/, json::View event) override {
    const std::vector<json::View> choices = event["choices"].items();
    if (choices.empty()) return {};
    const json::View choice = choices.front();
    const json::View delta = choice["delta"] ? choice["delta"] : choice["message"];
    if (const std::string reason = choice["finish_reason"].text(); !reason.empty()) reason_ = reason;
    const bool is_whole = !choice["delta"];
    delta["tool_calls"].each_item([&](json::View part) { take_call(part, is_whole); });
    if (delta["function_call"] && !delta["tool_calls"])
      take_call(json::Object().add("index", 0).add("function", delta["function_call"]).view(), is_whole);
    reasoning_.take(delta);
    if (delta["extra_content"]) extra_ = delta["extra_content"].raw();
    std::string text = text_of_content(delta["content"]) + delta["refusal"].text();
    text_ += text;
    return text;
  }

  void take_whole(json::View answer) override {
    take({}, answer);
    if (reason_.empty() && !answer["choices"].items().empty()) reason_ = "stop";
  }

  bool is_complete() const override { return !reason_.empty(); }
  bool has_last_event() const override { return false; }

  std::optional<Reply> finish(bool has_end_mark) override {
    if (!is_complete() && !(has_end_mark && looks_whole())) return std::nullopt;
    Reply reply{.text = text_, .ran_out_of_tokens = is_token_limit(reason_)};
    json::Array calls;
    for (const PartialCall& partial : partial_calls_) {
      const ToolCall& call = reply.add_call(partial.call);
      calls.add(
          json::Object()
              .add("id", call.id)
              .add("type", "function")
              .add("function", json::Object().add("name", call.name).add("arguments", call.arguments_to_keep().raw()))
              .add("extra_content", json::View(partial.extra)));
    }
    json::Object message;
    add_content(message.add("role", "assistant"));
    reasoning_.add_to(message.add("extra_content", json::View(extra_)));
    reply.messages = {message.add_if(!calls.empty(), "tool_calls", calls).take()};
    reply.check_stop_reason(reason_);
    return reply;
  }

 private:
  struct PartialCall {
    std::optional<int64_t> index;
    ToolCall call;
    std::string extra;  ///< JSON: Gemini's signature.
  };

  /// For servers that give no reason for stopping.
  bool looks_whole() const {
    if (partial_calls_.empty()) return !text_.empty();
    return std::ranges::all_of(partial_calls_,
                               [](const PartialCall& partial) { return partial.call.is_well_formed(); });
  }

  void add_content(json::Object& message) const {
    const std::string_view text = text_.empty() && partial_calls_.empty() ? no_reply : text_;
    if (reasoning_.thinking().empty()) {
      text.empty() ? message.add("content", nullptr) : message.add("content", text);
      return;
    }
    json::Array parts;
    parts.add(
        json::Object().add("type", "thinking").add("thinking", json::Array().add(text_part(reasoning_.thinking()))));
    if (!text.empty()) parts.add(text_part(text));
    message.add("content", parts);
  }

  /// Gemini numbers no call, some servers number them all 0, and some give each piece a new id. Only a piece with a
  /// name can start a second call under one number.
  void take_call(json::View part, bool is_whole) {
    const std::optional<int64_t> index = part["index"].integer();
    const std::string id = part["id"].text();
    const std::string name = part["function"]["name"].text();
    auto known = std::find_if(partial_calls_.rbegin(), partial_calls_.rend(),
                              [&](const PartialCall& partial) { return partial.index == index; });
    const auto starts_another = [&](const ToolCall& call) {
      if (name.empty() || call.name.empty()) return false;
      return id.empty() ? !index || call.is_well_formed() : id != call.id;
    };
    const bool is_new = is_whole || known == partial_calls_.rend() || starts_another(known->call);
    PartialCall& partial = is_new ? partial_calls_.emplace_back(PartialCall{index}) : *known;
    if (partial.call.id.empty()) partial.call.id = id;
    if (!name.empty()) partial.call.name = name;
    partial.call.arguments += arguments_text(part["function"]["arguments"]);
    if (part["extra_content"]) partial.extra = part["extra_content"].raw();
  }

  std::string text_;
  Reasoning reasoning_;
  std::string extra_;
  std::string reason_;
  std::vector<PartialCall> partial_calls_;
};

void complete_completion_body(json::Object& body, const Request& request, const ModelConnection& connection) {
  json::Array messages;
  if (!request.system.empty()) messages.add(json::Object().add("role", "system").add("content", request.system));
  for (const std::string& message : request.messages) messages.add(json::View(message));
  // OpenAI's newer models refuse the old name, which is the only one that many others know.
  const json::View extra(connection.body);
  const bool has_new_name = extra["max_completion_tokens"] || (connection.is_openai_host && !extra["max_tokens"]);
  body.add_if(request.has_tools(), "tools", json::View(request.tools)).add("messages", messages);
  body.add_if(request.max_tokens > 0, has_new_name ? "max_completion_tokens" : "max_tokens", request.max_tokens);
}

std::vector<std::string> tool_messages(std::span<const ToolOutcome> outcomes) {
  std::vector<std::string> messages;
  for (const ToolOutcome& outcome : outcomes) {
    json::Object message;
    message.add("role", "tool").add("tool_call_id", outcome.call.id).add("content", outcome.marked_text());
    messages.push_back(message.take());
  }
  return messages;
}

std::string without_reasoning_members(json::View message) {
  json::Object plain;
  const json::View content = message["content"];
  if (!content.is_array())
    return plain.add_members(message, {"reasoning", "reasoning_content", "reasoning_details"}).take();
  plain.add_members(message, {"reasoning", "reasoning_content", "reasoning_details", "content"});
  return plain.add("content", text_of_content(content)).take();
}

}  // namespace

const ApiFormat& completions_format() {
  static constexpr ApiFormat format{
      .url = [](std::string base) { return with_openai_path(std::move(base), "/chat/completions"); },
      .headers = [] { return Pairs(); },
      .complete_body = complete_completion_body,
      .reader = []() -> std::unique_ptr<ReplyReader> { return std::make_unique<CompletionReader>(); },
      .outcome_messages = tool_messages,
      .plain_message = without_reasoning_members};
  return format;
}

}  // namespace tenon::chat
