#pragma once

#include <list>
#include <string>
#include <string_view>

namespace tenon::mcp {

/// A queue of a server's messages that knows its size in bytes.
class MessageQueue {
 public:
  bool empty() const { return messages_.empty(); }
  /// Whether it holds fewer messages and fewer bytes than these.
  bool is_below(size_t count, size_t bytes) const { return messages_.size() < count && bytes_ < bytes; }

  void push(std::string_view message) {
    messages_.emplace_back(message);
    bytes_ += message.size();
  }

  /// It must not be empty.
  std::string pop() noexcept {
    std::string message = std::move(messages_.front());
    messages_.pop_front();
    bytes_ -= message.size();
    return message;
  }

 private:
  std::list<std::string> messages_;
  size_t bytes_ = 0;
};

}  // namespace tenon::mcp
