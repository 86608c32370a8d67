// Putting a server's question to a person.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <tenon/input.hpp>

namespace tenon::cli {

/// Shows text that ends in a prompt, and gives the line that is typed. Nothing if no answer will come.
using AskLine = std::function<std::optional<std::string>(std::string_view text)>;

/// Leads a person through a form, or to a URL. Throws as form_fields() does, before it asks anything.
ElicitationAnswer prompt_for_answer(const Elicitation& question, const AskLine& ask);

/// Asks on the terminal. With none, it declines and says so on stderr.
ElicitationAnswer elicit_on_console(const Elicitation& question);

/// The whole URL, the host that a browser would go to, and what is suspicious about it. Printable.
std::string url_notice(std::string_view url);

}  // namespace tenon::cli
