#include "chat/history.hpp"

namespace tenon::chat {

void History::add(std::vector<std::string> messages) {
  for (std::string& message : messages) {
    is_bound_ = is_bound_ || (wire_->binds_reasoning && wire_->plain_message(json::View(message)) != message);
    messages_.push_back(std::move(message));
  }
}

void History::use_with(std::string_view system, std::string_view tools) {
  if (system == system_ && tools == tools_) return;
  if (is_bound_) make_plain();
  system_ = system;
  tools_ = tools;
}

bool History::make_plain() {
  bool has_changed = false;
  for (std::string& message : messages_) {
    std::string plain = wire_->plain_message(json::View(message));
    has_changed = has_changed || plain != message;
    message = std::move(plain);
  }
  std::erase(messages_, "");
  is_bound_ = false;
  return has_changed;
}

}  // namespace tenon::chat
