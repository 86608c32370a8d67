// doctor.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/all.hpp"
#include "cli/context.hpp"
#include "cli/failure.hpp"
#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

bool is_error_finding(const Finding& finding) { return finding.severity == Finding::Severity::error; }

json::Array findings_json(const std::vector<Finding>& findings) {
  json::Array list;
  for (const Finding& finding : findings) {
    list.add(json::Object()
                 .add("severity", is_error_finding(finding) ? "error" : "warning")
                 .add("subject", finding.subject)
                 .add("message", finding.fault.message)
                 .add("hint", finding.fault.hint));
  }
  return list;
}

std::string finding_text(const Finding& finding) {
  const std::string label = is_error_finding(finding)
                                ? console::styled(console::Stream::out, console::Style::red, "error:")
                                : console::styled(console::Stream::out, console::Style::yellow, "warning:");
  return fmt::format("{} {}\n{}{}\n", label, one_line(finding.subject), indented(finding.fault.message, "  "),
                     indented("hint: " + finding.fault.hint, "  "));
}

std::string diagnosis_text(const std::vector<Finding>& findings, bool connected) {
  std::string text;
  for (const Finding& finding : findings) text += finding_text(finding);
  const auto errors = static_cast<size_t>(std::ranges::count_if(findings, is_error_finding));
  text += findings.empty()
              ? "No problems found."
              : fmt::format("{}, {}.", counted(errors, "error"), counted(findings.size() - errors, "warning"));
  return text + (connected ? "\n" : " No server was started; --connect tries the trusted ones.\n");
}

Exit run_doctor(Context& context) {
  const bool connect = context.invocation.has("--connect");
  const std::vector<Finding> findings =
      Host::diagnose(context.unattended_options(), {.connect = connect}, context.request);
  const auto first_error = std::ranges::find_if(findings, is_error_finding);
  const bool ok = first_error == findings.end();
  if (context.wants_json()) {
    Context::print_json(json::Object().add("ok", ok).add("findings", findings_json(findings)));
  } else {
    console::print(diagnosis_text(findings, connect));
  }
  return ok ? Exit::done : exit_status(first_error->fault);
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Find what is wrong with the set-up, and say what to do",
          .flags = {{"--connect", "", "Also connect to each trusted server"}},
          .examples = {"tenon doctor", "tenon doctor --connect --json"},
          .run = run_doctor};
}

}  // namespace tenon::cli
