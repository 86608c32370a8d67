#include "cli/questions.hpp"

#include <fmt/core.h>

#include <tenon/error.hpp>
#include <tenon/text.hpp>

#include "cli/console.hpp"
#include "cli/layout.hpp"
#include "os/environment.hpp"

namespace tenon::cli {

std::string approval_text(const Approval& approval) {
  std::string text = fmt::format("{} is {}.\n", spelled_out(approval.tool.id()),
                                 approval.tool.destructive ? "a destructive action" : "an action");
  for (const auto& [name, value] : approval.arguments.members()) {
    text += fmt::format("  {}: {}\n", spelled_out(name), spelled_out(value.raw()));
  }
  return text;
}

bool approve_on_console(const Approval& approval) {
  return console::confirm(approval_text(approval), fmt::format("Run {}?", spelled_out(approval.tool.id())));
}

std::string change_text(const ToolChange& change) {
  std::string text = fmt::format("Tool '{}:{}' {}{}\n", spelled_out(change.server), spelled_out(change.tool),
                                 change.is_new ? "is new" : "has changed", change.is_held ? ", and is held" : "");
  for (const std::string& line : change.diff) text += fmt::format("  {}\n", spelled_out(line));
  return text;
}

json::Object screen_json(const TrustScreen& screen) {
  json::Array facts;
  for (const TrustScreen::Fact& fact : screen.facts)
    facts.add(json::Object().add("label", fact.label).add("value", fact.value));
  json::Object object = json::Object()
                            .add("name", screen.name)
                            .add("fingerprint", screen.fingerprint)
                            .add("trust", to_string(screen.trust))
                            .add("origin", screen.origin)
                            .add("facts", facts)
                            .add("notes", screen.notes)
                            .add("changes", screen.changes);
  if (!screen.grant) return object.add("grant", nullptr);
  return object.add(
      "grant",
      json::Object().add("fingerprint", screen.grant->fingerprint).add("granted_at", screen.grant->granted_at));
}

std::string screen_with_grant(const TrustScreen& screen) {
  const std::string grant = screen.grant ? screen.grant->fingerprint + ", given " + screen.grant->granted_at : "none";
  return fmt::format("{}\nRecorded grant: {}\n", to_text(screen), one_line(grant));
}

bool can_show_browser() { return os::variable("SSH_CONNECTION").empty() || !os::variable("BROWSER").empty(); }

void tell_sign_in(const SignIn& sign_in) {
  std::string text = fmt::format("To sign in to {}, open:\n  {}\n", one_line(sign_in.server), one_line(sign_in.url));
  if (!sign_in.user_code.empty()) text += fmt::format("and enter the code {}\n", one_line(sign_in.user_code));
  console::tell(text);
}

std::string ask_callback(const std::string& server, Call call) {
  const std::string question = fmt::format(
      "If your browser is on another machine, it ends on a page that doesn't load.\n"
      "Paste that page's address for {} (not shown): ",
      one_line(server));
  console::Dialogue dialogue(call);
  for (;;) {
    const std::optional<std::string> line = dialogue.ask_unseen(question);
    if (!line) break;
    if (!trimmed(*line).empty()) return std::string(trimmed(*line));
  }
  throw Error(Status::cancelled, "no address was pasted");
}

}  // namespace tenon::cli
