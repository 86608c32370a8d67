#include "cli/failure.hpp"

#include <fmt/core.h>

#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

bool has_detail(const Error& error, Status status) { return error.status == status && !error.detail.empty(); }

}  // namespace

std::string labelled(std::string_view label, console::Style style, std::string_view text) {
  const std::string lines = indented(text, "  ");
  return console::styled(console::Stream::err, style, label) +
         (lines.starts_with(' ') ? lines.substr(1) : '\n' + lines);
}

Exit exit_status(const Error& error) {
  if (error.status == Status::cancelled) return Exit::interrupted;
  if (error.stage == Stage::config) return Exit::usage;
  switch (error.status) {
    case Status::remote: return error.stage == Stage::call ? Exit::reported : Exit::unreachable;
    case Status::invalid:
    case Status::not_found:
    case Status::unsupported: return Exit::usage;
    case Status::untrusted:
    case Status::denied: return Exit::refused;
    case Status::auth_required: return Exit::sign_in;
    default: return Exit::unreachable;
  }
}

std::string failure_text(const Error& error) {
  std::string where;
  if (!error.server.empty()) where += one_line(error.server) + ": ";
  if (error.stage != Stage::unknown) where += fmt::format("{}: ", to_string(error.stage));
  std::string text = labelled("error:", console::Style::red, where + error.message);
  if (has_detail(error, Status::untrusted)) text += '\n' + indented(error.detail, "") + '\n';
  if (!error.hint.empty()) text += labelled("hint:", console::Style::bold, error.hint);
  return text;
}

json::Object failure_json(const Error& error) {
  const bool is_usage = error.status == Status::invalid && error.stage == Stage::unknown;
  return json::Object()
      .add("server", error.server)
      .add("stage", to_string(is_usage ? Stage::config : error.stage))
      .add("message", error.message)
      .add("hint", error.hint)
      .add_if(has_detail(error, Status::untrusted), "screen", error.detail)
      .add_if(has_detail(error, Status::auth_required), "sign_in_url", error.detail);
}

}  // namespace tenon::cli
