#pragma once

#include <atomic>
#include <tenon/input.hpp>

#include "chat/api_format.hpp"

namespace tenon::chat {

/// The client of one model at its provider. Many threads may use it at once.
class Model {
 public:
  using TakeText = std::function<void(std::string_view)>;

  explicit Model(ModelConnection connection);

  const ModelSettings& settings() const { return connection_.access.settings; }
  const ApiFormat& format() const { return format_; }

  /// Whether `llm.body` switches thinking on. Some models think without that.
  bool is_told_to_think() const;

  /// Hands on the text as it comes. Waits and asks again while the provider is busy and no text has come.
  Reply ask(Request request, const TakeText& take_text, Call call) const;

  /// Returns the result of `sampling/createMessage`. Only text can be sampled.
  std::string sample(const Sampling& request) const;

 private:
  Reply ask_once(std::string_view body, const TakeText& take_text, Call call) const;

  const ModelConnection connection_;
  const ApiFormat& format_;
  std::string url_;
  mutable std::atomic<bool> lacks_reasoning_ = false;  ///< It has refused to include any.
};

/// Returns the text of one message of a sampling request. Throws if it has anything but text.
std::string sampled_text(json::View message);

}  // namespace tenon::chat
