#pragma once

#include "chat/history.hpp"
#include "chat/model.hpp"
#include "chat/toolbox.hpp"

namespace tenon::chat {

/// Told what happens in a turn, on the turn's thread.
struct TurnObserver {
  Model::TakeText text;
  std::function<void(const ToolCall&)> calling;
  std::function<void(const ToolOutcome&)> called;
  std::function<void(const Error&)> server_failed;
  std::function<void(std::string_view)> warn;
};

/// A model, its tools, and all that has been said.
class Conversation {
 public:
  /// Both must outlive this. `tools_changed` may be set from any thread.
  Conversation(Host& host, const Model& model, std::atomic<bool>& tools_changed)
      : model_(model), toolbox_(host, model), tools_changed_(tools_changed), history_(model.wire()) {}

  /// Returns the model's last reply. Whatever is thrown, the history stays fit for another turn.
  Reply take_turn(std::string_view said, RequestOptions options, const TurnObserver& observer);

  void forget() { history_ = History(model_.wire()); }

 private:
  Reply take_steps(const RequestOptions& options, const TurnObserver& observer);
  Reply ask_model(const TurnObserver& observer, Call call);
  void refresh_tools(RequestOptions options, const TurnObserver& observer);
  std::vector<ToolOutcome> run_calls(std::span<const ToolCall> calls, const RequestOptions& options,
                                     const TurnObserver& observer);

  const Model& model_;
  Toolbox toolbox_;
  std::atomic<bool>& tools_changed_;
  bool has_listed_ = false;
  bool has_replied_ = false;  ///< In this turn.
  History history_;
  std::string unfinished_;  ///< What has been shown of a reply that is not in the history yet.
};

}  // namespace tenon::chat
