#pragma once

#include <tenon/input.hpp>

#include "chat/wire.hpp"

namespace tenon::chat {

/// One model, asked one request at a time or from many threads.
class Model {
 public:
  using TakeText = std::function<void(std::string_view)>;

  explicit Model(ModelAccess access);

  const ModelSettings& settings() const { return access_.settings; }
  const Wire& wire() const { return wire_; }

  /// Hands on the text as it comes. Waits and asks again while the provider is busy and no text has come.
  Reply ask(const Request& request, const TakeText& take_text, Call call) const;

  /// Returns the result of `sampling/createMessage`. Only text can be sampled.
  std::string sample(const Sampling& request) const;

 private:
  Reply ask_once(std::string_view body, const TakeText& take_text, Call call) const;
  Error refusal(int status, json::View said) const;

  const ModelAccess access_;
  const Wire& wire_;
  std::string url_;
};

/// Of one message of a sampling request. Throws if it has anything but text.
std::string sampled_text(json::View message);

}  // namespace tenon::chat
