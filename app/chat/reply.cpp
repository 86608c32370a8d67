#include "chat/reply.hpp"

#include <algorithm>
#include <cctype>
#include <tenon/digest.hpp>

namespace tenon::chat {

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  const auto is_same = [](unsigned char written, char wanted) { return std::tolower(written) == wanted; };
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return !std::ranges::search(text, word, is_same).empty(); });
}

bool is_token_limit(std::string_view reason) {
  return mentions(reason, {"length", "max_tokens", "max_output_tokens", "context_window"});
}

const ToolCall& Reply::add_call(ToolCall call) {
  if (call.id.empty()) call.id = "call_" + random_hex(8);
  if (call.name.empty()) call.name = "unnamed";
  const json::View arguments(call.arguments);
  if (!arguments && !ran_out_of_tokens) {
    call.arguments = "{}";
  } else if (arguments.is_string() && json::is_valid(call.arguments)) {
    call.arguments = arguments.text();
  }
  return calls.emplace_back(std::move(call));
}

// Providers keep adding reasons. One that is not known fails only a reply that has nothing in it.
void Reply::check_stop_reason(std::string_view reason) {
  const bool is_stopped =
      mentions(reason, {"filter", "safety", "guardrail", "refusal", "recitation", "prohibited", "blocklist", "spii",
                        "sensitive", "malformed", "unexpected", "error", "fail", "abort", "cancel", "insufficient"});
  const bool may_be_empty =
      reason.empty() || ran_out_of_tokens || is_paused || mentions(reason, {"stop", "end", "eos"});
  if (is_stopped || (text.empty() && calls.empty() && !may_be_empty)) failure = reason;
}

}  // namespace tenon::chat
