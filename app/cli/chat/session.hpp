#pragma once

#include <set>
#include <tenon/mutex.hpp>
#include <tenon/optional.hpp>

#include "chat/conversation.hpp"
#include "cli/context.hpp"

namespace tenon::cli {

/// The terminal's side of `tenon chat` and `tenon ask`: it shows a conversation, and asks for approvals.
class ChatSession {
 public:
  /// Call before Context::host().
  explicit ChatSession(Context& context);

  /// Shows the reply as it comes if `streams`, and the calls in any case. Returns the model's last reply.
  chat::Reply take_turn(std::string_view said, bool streams);

  /// Of the last turn, also if it failed.
  const json::Array& trace() const { return trace_; }

  void forget() { conversation_.forget(); }
  void list_tools_again() { handler_state_->tools_changed = true; }
  const ModelSettings& settings() const { return engaged(handler_state_->model).settings(); }

 private:
  /// What the Host's handlers use. They hold it weakly, since its model holds on to the Host's insides.
  struct HandlerState {
    bool approve(const Approval& approval);
    std::string sample(const Sampling& request);
    /// Asks whether to allow `subject` once, for the rest of this chat, or not at all.
    bool is_allowed(const std::string& subject, const std::string& text, Call call);

    std::optional<chat::Model> model;
    std::atomic<bool> tools_changed = false;
    Mutex mutex;
    std::set<std::string> allowed TENON_GUARDED_BY(mutex);
  };

  static std::shared_ptr<HandlerState> make_handler_state(Context& context);

  Context& context_;
  const std::shared_ptr<HandlerState> handler_state_;
  chat::Conversation conversation_;
  json::Array trace_;
};

}  // namespace tenon::cli
