// What a model answers, in no provider's format.
#pragma once

#include <string>
#include <tenon/json.hpp>
#include <vector>

namespace tenon::chat {

/// A model's request to call a tool.
struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  ///< As the model wrote them, which may be no JSON.

  bool is_well_formed() const { return json::is_valid(arguments) && json::View(arguments).is_object(); }

  /// The arguments for the history: `{}` unless they are well formed, since providers refuse any others there.
  json::View arguments_to_keep() const { return is_well_formed() ? json::View(arguments) : json::View("{}"); }
};

/// A call's arguments or a piece of them, which some providers give as an object and not as its text.
inline std::string arguments_text(json::View given) {
  return given.is_object() ? std::string(given.raw()) : given.text();
}

/// One whole reply of a model.
struct Reply {
  std::string text;
  std::vector<ToolCall> calls;
  std::vector<std::string> messages;  ///< JSON: all of it for the history, with what the provider wants back.
  bool ran_out_of_tokens = false;
  bool is_paused = false;  ///< The model goes on when it is asked again.
  std::string failure;     ///< The provider's word for why the reply must not be used.

  /// Supplies a missing id or name, and reads arguments that are absent or quoted. Set ran_out_of_tokens first.
  const ToolCall& add_call(ToolCall call);

  /// Sets `failure` if the provider's reason for stopping says so. Add the text and the calls first.
  void check_stop_reason(std::string_view reason);
};

/// Whether a reason for stopping, in any provider's words, is a limit on tokens.
bool is_token_limit(std::string_view reason);

/// Whether `text` holds any of `words`, which are in lower case, in any letter case.
bool mentions(std::string_view text, std::initializer_list<std::string_view> words);

}  // namespace tenon::chat
