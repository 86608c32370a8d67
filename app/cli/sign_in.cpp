#include "cli/sign_in.hpp"

#include <fmt/core.h>

#include <tenon/error.hpp>

#include "cli/console.hpp"
#include "cli/layout.hpp"
#include "os/environment.hpp"

namespace tenon::cli {

bool browser_is_in_sight() { return os::variable("SSH_CONNECTION").empty() || !os::variable("BROWSER").empty(); }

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
  while (const std::optional<std::string> line = dialogue.ask_unseen(question)) {
    if (!trimmed(*line).empty()) return std::string(trimmed(*line));
  }
  throw Error(Status::cancelled, "no address was pasted");
}

}  // namespace tenon::cli
