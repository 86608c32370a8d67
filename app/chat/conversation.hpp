// The agent loop: it asks a model, runs the tools that the model calls, and asks again.
#pragma once

#include "chat/api_format.hpp"
#include "chat/model.hpp"
#include "chat/model_tools.hpp"

namespace tenon::chat {

/// The messages of a conversation, in one API's format.
class History {
 public:
  explicit History(const ApiFormat& format) : format_(&format) {}

  std::span<const std::string> messages() const { return messages_; }
  void add(std::vector<std::string> messages);
  void add_text(std::string_view role, std::string_view text) { messages_.push_back(text_message(role, text)); }
  void remove_last() { messages_.pop_back(); }

  /// Whether some of it is valid only with the system prompt and the tools of the last request.
  bool is_bound() const { return is_bound_; }

  /// Call before each request. If either has changed, it drops the reasoning that was bound to them.
  void use_with(std::string_view system, std::string_view tools);

  /// Drops all reasoning and images, and says whether there were any.
  bool make_plain();

 private:
  const ApiFormat* format_;
  std::vector<std::string> messages_;
  std::string system_;
  std::string tools_;
  bool is_bound_ = false;
};

/// The callbacks that report what happens in a turn. They are called on the turn's thread.
struct TurnObserver {
  Model::TakeText text;
  std::function<void(const ToolCall&)> calling;
  std::function<void(const ToolOutcome&)> called;
  std::function<void(const Error&)> server_failed;
  std::function<void(std::string_view)> warn;
};

/// A conversation with a model that can call tools.
class Conversation {
 public:
  /// Both must outlive this. `tools_changed` may be set from any thread.
  Conversation(Host& host, const Model& model, std::atomic<bool>& tools_changed)
      : model_(model), tools_(host, model), tools_changed_(tools_changed), history_(model.format()) {}

  /// Returns the model's last reply. Whatever is thrown, the history stays fit for another turn.
  Reply take_turn(std::string_view said, RequestOptions options, const TurnObserver& observer);

  void forget() { history_ = History(model_.format()); }

 private:
  Reply take_steps(const RequestOptions& options, const TurnObserver& observer);
  Reply ask_model(const TurnObserver& observer, Call call);
  void refresh_tools(RequestOptions options, const TurnObserver& observer);
  std::vector<ToolOutcome> run_calls(std::span<const ToolCall> calls, const RequestOptions& options,
                                     const TurnObserver& observer);

  const Model& model_;
  ModelTools tools_;
  std::atomic<bool>& tools_changed_;
  bool has_listed_ = false;
  bool has_replied_ = false;  ///< In this turn.
  History history_;
  std::string unfinished_;  ///< What has been shown of a reply that is not in the history yet.
};

}  // namespace tenon::chat
