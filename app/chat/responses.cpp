// OpenAI's Responses API. The provider stores nothing, so each request holds all items so far.
#include <algorithm>
#include <map>

#include "chat/api_format.hpp"

namespace tenon::chat {
namespace {

std::string text_of_item(json::View item) {
  std::string text = item["content"].text();
  item["content"].each_item([&](json::View part) { text += part["text"].text(part["refusal"].text()); });
  return text;
}

/// A message or a call with an id is refused without the reasoning that came before it.
std::string plain_item(json::View item) {
  const json::View type = item["type"];
  if (type.is("reasoning")) return {};
  if (type.is("function_call")) return json::Object().add_members(item, {"id"}).take();
  if (type.is("message")) {
    return json::Object()
        .add("role", "assistant")
        .add("content", text_of_item(item))
        .add("phase", item["phase"])
        .take();
  }
  const std::vector<json::View> parts = item["output"].items();
  if (!type.is("function_call_output") || parts.empty()) return std::string(item.raw());
  const std::string text = parts.front()["text"].text() + "\n[The provider did not take the images.]";
  return json::Object().add_members(item, {"output"}).add("output", text).take();
}

class ResponseReader final : public ReplyReader {
 public:
  std::string take(std::string_view type, json::View event) override {
    if (type == "response.output_text.delta" || type == "response.refusal.delta") return take_text(event);
    if (type == "response.output_item.added" || type == "response.output_item.done") {
      Item& item = item_of(event);
      item.json = event["item"].raw();
      item.is_done = type.ends_with("done");
    } else if (type == "response.function_call_arguments.delta") {
      item_of(event).streamed += event["delta"].text();
    } else if (type == "response.function_call_arguments.done" && event["arguments"]) {
      item_of(event).streamed = arguments_text(event["arguments"]);
    } else if (type == "response.completed" || type == "response.incomplete" || type == "response.failed") {
      take_end(event["response"], type.substr(type.find('.') + 1));
    }
    return {};
  }

  void take_whole(json::View answer) override {
    if (answer["output"].is_array()) take_end(answer, "completed");
  }

  bool is_complete() const override { return !status_.empty(); }
  bool has_last_event() const override { return is_complete(); }

  std::optional<Reply> finish(bool has_end_mark) override {
    if (!is_complete() && !(has_end_mark && are_items_done())) return std::nullopt;
    Reply reply{.ran_out_of_tokens = status_ == "incomplete" && (reason_.empty() || is_token_limit(reason_))};
    for (const Item& item : items_) {
      if (std::string kept = read_item(item, reply); !kept.empty()) reply.messages.push_back(std::move(kept));
    }
    fit_for_history(reply.messages);
    if (is_complete() && status_ != "completed" && !reply.ran_out_of_tokens)
      reply.failure = reason_.empty() ? status_ : reason_;
    return reply;
  }

 private:
  struct Item {
    std::string json;
    std::string streamed;  ///< Its text or its arguments.
    bool is_done = false;
  };

  /// Some imitations number no item, and others name none.
  Item& item_of(json::View event) {
    std::string key(event["output_index"].raw());
    if (key.empty()) key = event["item"] ? event["item"]["id"].raw() : event["item_id"].raw();
    if (key.empty() && !items_.empty() && !(event["item"] && items_.back().is_done)) return items_.back();
    const auto [place, is_new] = places_.try_emplace(key, items_.size());
    return is_new || key.empty() ? items_.emplace_back() : items_[place->second];
  }

  std::string take_text(json::View event) {
    const std::string text = event["delta"].text();
    if (text.empty()) return {};
    Item& item = item_of(event);
    if (item.json.empty()) item.json = R"({"type":"message"})";
    const bool follows_message = std::exchange(has_text_, true) && item.streamed.empty();
    item.streamed += text;
    return follows_message ? "\n\n" + text : text;
  }

  bool are_items_done() const { return !items_.empty() && std::ranges::all_of(items_, &Item::is_done); }

  /// The response repeats the items, or has none. Those that were streamed to their end count first.
  void take_end(json::View response, std::string_view usual_status) {
    status_ = response["status"].text(usual_status);
    reason_ = response["incomplete_details"]["reason"].text();
    is_stored_ = response["store"].flag();
    const std::vector<json::View> output = response["output"].items();
    if (output.empty() || (are_items_done() && items_.size() >= output.size())) return;
    items_.clear();
    places_.clear();
    for (const json::View item : output) items_.push_back({.json = std::string(item.raw()), .is_done = true});
  }

  /// Adds the item to `reply`, and returns it for the history. Empty if it has nothing to keep.
  static std::string read_item(const Item& item, Reply& reply) {
    const json::View given(item.json);
    if (given["type"].is("function_call")) {
      const std::string arguments = arguments_text(given["arguments"]);
      const ToolCall& call = reply.add_call({given["call_id"].text(given["id"].text()), given["name"].text(),
                                             item.is_done && !arguments.empty() ? arguments : item.streamed});
      json::Object kept;
      kept.add_members(given, {"call_id", "name", "arguments", "status"}).add("call_id", call.id);
      return kept.add("name", call.name).add("arguments", call.arguments_to_keep().raw()).take();
    }
    if (!given["type"].is("message")) return given.is_object() ? item.json : "";

    const std::string whole = item.is_done ? text_of_item(given) : "";
    const std::string& text = whole.empty() ? item.streamed : whole;
    if (text.empty()) return {};
    reply.text += (reply.text.empty() ? "" : "\n\n") + text;
    if (whole.empty()) return text_message("assistant", text);
    return given["id"] ? item.json : plain_item(given);
  }

  /// The API refuses reasoning that no other item follows, and reasoning that it would have to look up by its id.
  void fit_for_history(std::vector<std::string>& items) const {
    while (!items.empty() && json::View(items.back())["type"].is("reasoning")) items.pop_back();
    const auto is_only_an_id = [](const std::string& text) {
      const json::View item(text);
      return item["type"].is("reasoning") && !item["encrypted_content"] && item["content"].items().empty();
    };
    if (!is_stored_ && std::ranges::any_of(items, is_only_an_id)) {
      for (std::string& item : items) item = plain_item(json::View(item));
      std::erase(items, "");
    }
    if (items.empty()) items.push_back(text_message("assistant", no_reply));
  }

  std::vector<Item> items_;
  std::map<std::string, size_t> places_;  ///< In items_, by number or id.
  std::string status_;
  std::string reason_;
  bool has_text_ = false;
  bool is_stored_ = false;
};

/// Unless `strict` is false, the API makes each optional parameter required.
json::Array function_tools(json::View completion_tools) {
  json::Array tools;
  completion_tools.each_item([&](json::View tool) {
    tools.add(json::Object().add("type", "function").add_members(tool["function"], {"strict"}).add("strict", false));
  });
  return tools;
}

void complete_response_body(json::Object& body, const Request& request, const ModelConnection& /*connection*/) {
  constexpr size_t lowest_limit = 16;
  json::Array input;
  for (const std::string& item : request.messages) input.add(json::View(item));
  body.add("store", false)
      .add_if(request.asks_for_reasoning, "include", json::Array().add("reasoning.encrypted_content"));
  body.add_if(request.has_tools(), "tools", function_tools(json::View(request.tools)));
  body.add_if(request.max_tokens > 0, "max_output_tokens", std::max(request.max_tokens, lowest_limit));
  body.add_if(!request.system.empty(), "instructions", request.system).add("input", input);
}

std::vector<std::string> call_outputs(std::span<const ToolOutcome> outcomes) {
  std::vector<std::string> items;
  for (const ToolOutcome& outcome : outcomes) {
    json::Object item;
    item.add("type", "function_call_output").add("call_id", outcome.call.id);
    if (outcome.images.empty()) {
      item.add("output", outcome.marked_text());
    } else {
      json::Array parts;
      parts.add(json::Object().add("type", "input_text").add("text", outcome.marked_text()));
      for (const std::string& image : outcome.images)
        parts.add(json::Object().add("type", "input_image").add("image_url", image));
      item.add("output", parts);
    }
    items.push_back(item.take());
  }
  return items;
}

}  // namespace

const ApiFormat& responses_format() {
  static constexpr ApiFormat format{
      .url = [](std::string base) { return with_openai_path(std::move(base), "/responses"); },
      .headers = [] { return Pairs(); },
      .complete_body = complete_response_body,
      .reader = []() -> std::unique_ptr<ReplyReader> { return std::make_unique<ResponseReader>(); },
      .outcome_messages = call_outputs,
      .plain_message = plain_item,
      .takes_images = true};
  return format;
}

}  // namespace tenon::chat
