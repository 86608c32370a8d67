#include <fmt/core.h>

#include <algorithm>
#include <tenon/text.hpp>
#include <tenon/trust.hpp>

namespace tenon {

std::string_view to_string(Trust trust) {
  switch (trust) {
    case Trust::trusted: return "trusted";
    case Trust::changed: return "changed";
    default: return "untrusted";
  }
}

// Every text is spelled out on one line, so that none can forge or hide another line of the screen.
std::string to_text(const TrustScreen& screen) {
  constexpr size_t widest_column = 28;
  size_t width = std::string_view("fingerprint").size();
  for (const auto& fact : screen.facts) width = std::max(width, std::min(fact.label.size(), widest_column));

  std::string text =
      fmt::format("{} '{}', from {}\n", screen.subject == TrustScreen::Subject::plugin ? "Plugin" : "Server",
                  spelled_out(screen.name), spelled_out(screen.origin));
  for (const auto& [label, value] : screen.facts) {
    text += fmt::format("  {:<{}}  {}\n", spelled_out(label), width, spelled_out(value));
  }
  text += fmt::format("  {:<{}}  {}\n", "fingerprint", width, screen.fingerprint);
  for (const std::string& note : screen.notes) text += fmt::format("Note: {}\n", spelled_out(note));
  if (!screen.changes.empty()) text += "Changed since you approved it:\n";
  for (const std::string& change : screen.changes) text += fmt::format("  {}\n", spelled_out(change));
  return text;
}

}  // namespace tenon
