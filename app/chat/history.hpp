#pragma once

#include "chat/wire.hpp"

namespace tenon::chat {

/// All that has been said, in one API's format.
class History {
 public:
  explicit History(const Wire& wire) : wire_(&wire) {}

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
  const Wire* wire_;
  std::vector<std::string> messages_;
  std::string system_;
  std::string tools_;
  bool is_bound_ = false;
};

}  // namespace tenon::chat
