// show, review and untrust.
#include <fmt/core.h>

#include "cli/commands/all.hpp"
#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/layout.hpp"
#include "cli/screen.hpp"

namespace tenon::cli {
namespace {

Exit run_show(Context& context) {
  const TrustScreen screen = context.host().screen(context.operand(0));
  if (context.wants_json()) {
    Context::print_json(screen_json(screen));
  } else {
    console::print(screen_with_grant(screen));
  }
  return Exit::done;
}

Error nobody_to_ask(const std::vector<TrustScreen>& pending) {
  std::vector<std::string> screens;
  screens.reserve(pending.size());
  for (const TrustScreen& screen : pending) screens.push_back(to_text(screen));
  return Error(Status::untrusted, counted(pending.size(), "screen") + " to answer, and no terminal to ask on",
               "run `tenon review` in a terminal, or put each fingerprint under `trusted:` in your own config file")
      .at(Stage::trust)
      .with_detail(joined(screens, "\n"));
}

Exit run_review(Context& context) {
  const std::vector<TrustScreen> pending = context.host().pending_screens();
  if (!pending.empty() && !Context::can_ask()) throw nobody_to_ask(pending);
  std::vector<std::string> trusted;
  std::vector<std::string> declined;
  for (const TrustScreen& screen : pending) {
    (context.host().review(screen) ? trusted : declined).push_back(screen.name);
    Context::stop_if_interrupted();
  }
  if (context.wants_json()) {
    Context::print_json(json::Object().add("trusted", trusted).add("declined", declined));
  } else {
    if (pending.empty()) console::print("Nothing to review.\n");
    if (!trusted.empty()) console::print(fmt::format("Trusted: {}\n", one_line(joined(trusted, ", "))));
    if (!declined.empty()) console::print(fmt::format("Declined: {}\n", one_line(joined(declined, ", "))));
  }
  return declined.empty() ? Exit::done : Exit::refused;
}

Exit run_untrust(Context& context) {
  const bool all = context.invocation.has("--all");
  if (all != context.invocation.operands.empty()) {
    throw Error(Status::invalid, "`untrust` needs either NAME or --all", "see `tenon untrust --help`");
  }
  const size_t dropped = all ? context.host().untrust_all() : context.host().untrust(context.operand(0));
  if (context.wants_json()) {
    Context::print_json(json::Object().add("dropped", dropped));
  } else {
    console::print(fmt::format("Dropped {}. Fingerprints under `trusted:` in your config file still count.\n",
                               counted(dropped, "grant")));
  }
  return Exit::done;
}

}  // namespace

Command show_command() {
  return {.name = "show",
          .summary = "Show a server's trust screen and its recorded grant",
          .operands = {"NAME", 1, 1},
          .examples = {"tenon show files", "tenon show files --json | jq -r .fingerprint"},
          .run = run_show};
}

Command review_command() {
  return {.name = "review",
          .summary = "Answer every pending trust screen, on a terminal",
          .examples = {"tenon review"},
          .run = run_review};
}

Command untrust_command() {
  return {.name = "untrust",
          .summary = "Drop the grants of a server or plugin",
          .operands = {"NAME | --all", 0, 1},
          .flags = {{"--all", "", "Drop every grant"}},
          .examples = {"tenon untrust files", "tenon untrust --all"},
          .run = run_untrust};
}

}  // namespace tenon::cli
