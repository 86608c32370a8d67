// audit.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include "cli/commands/all.hpp"
#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

std::string audited_subject(json::View line) {
  const std::string source = line["source"].text();
  if (line["uri"]) return source + ' ' + line["uri"].text();
  const std::string tool = line["tool"].text(line["prompt"].text(line["method"].text()));
  return source.empty() || tool.empty() ? source + tool : source + ':' + tool;
}

bool passes_audit_filters(json::View line, const Invocation& invocation) {
  static constexpr std::array<std::string_view, 5> exact{"--source", "--tool", "--caller", "--event", "--outcome"};
  const auto differs = [&](std::string_view flag) {
    return invocation.has(flag) && !line[flag.substr(2)].is(invocation.text(flag));
  };
  // RFC 3339 in one time zone sorts as text.
  return std::ranges::none_of(exact, differs) && line["time"].text() >= invocation.text("--since");
}

struct AuditTally {
  size_t calls = 0;
  size_t ok = 0;
  size_t failed = 0;
  size_t denied = 0;
  double duration_ms = 0;

  void add(json::View line) {
    if (line["event"].is("call")) ++calls;
    if (line["event"].is("denial")) ++denied;
    if (line["event"].is("result")) ++(line["outcome"].is("ok") ? ok : failed);
    duration_ms += line["duration_ms"].number().value_or(0);
  }

  double mean_ms() const { return ok + failed == 0 ? 0 : duration_ms / static_cast<double>(ok + failed); }
};

void print_audit_summary(const Context& context, const std::map<std::string, AuditTally>& tallies) {
  json::Array entries;
  Rows rows{{"TOOL", "CALLS", "OK", "FAILED", "DENIED", "MEAN MS"}};
  for (const auto& [tool, tally] : tallies) {
    entries.add(json::Object()
                    .add("tool", tool)
                    .add("calls", tally.calls)
                    .add("ok", tally.ok)
                    .add("failed", tally.failed)
                    .add("denied", tally.denied)
                    .add("mean_ms", tally.mean_ms()));
    rows.push_back({tool, std::to_string(tally.calls), std::to_string(tally.ok), std::to_string(tally.failed),
                    std::to_string(tally.denied), fmt::format("{:.1f}", tally.mean_ms())});
  }
  if (context.wants_json()) return Context::print_json(json::Object().add("summary", entries));
  console::print(columns(rows));
}

void print_audit_lines(const Context& context, const std::deque<std::string>& lines) {
  json::Array entries;
  Rows rows{{"TIME", "EVENT", "CALLER", "SUBJECT", "DECISION", "OUTCOME", "MS"}};
  for (const std::string& text : lines) {
    const json::View line(text);
    entries.add(line);
    rows.push_back({line["time"].text(), line["event"].text(), line["caller"].text("-"), audited_subject(line),
                    line["decision"].text("-"), line["outcome"].text("-"), std::string(line["duration_ms"].raw())});
  }
  if (context.wants_json()) return Context::print_json(json::Object().add("entries", entries));
  console::print(columns(rows));
}

Exit run_audit(Context& context) {
  const Invocation& invocation = context.invocation;
  const std::string since = invocation.text("--since");
  if (invocation.has("--since") &&
      (since.size() < 10 || since[4] != '-' || since.find_first_not_of("0123456789-T:.Z") != std::string::npos)) {
    throw Error(Status::invalid, "--since needs a date or time in UTC", "write it as 2026-01-31 or 2026-01-31T09:30");
  }
  const size_t most = invocation.count("--lines", 100);
  std::deque<std::string> lines;
  std::map<std::string, AuditTally> tallies;
  context.host().read_audit([&](json::View line) {
    if (!passes_audit_filters(line, invocation)) return;
    if (line["caller"] && line["tool"]) tallies[audited_subject(line)].add(line);
    lines.emplace_back(line.raw());
    if (lines.size() > most) lines.pop_front();
  });
  if (invocation.has("--summary")) {
    print_audit_summary(context, tallies);
  } else {
    print_audit_lines(context, lines);
  }
  return Exit::done;
}

}  // namespace

Command audit_command() {
  return {.name = "audit",
          .summary = "Show, filter or summarise the audit log",
          .flags = {{"--summary", "", "Count the calls of each tool"},
                    {"--source", "NAME", "Only this server", "", {Values::Of::servers}},
                    {"--tool", "NAME", "Only this tool, by its own name"},
                    {"--caller", "NAME", "Only this caller"},
                    {"--event", "KIND", "Only call, result, read, prompt, denial, trust or tool-change", "",
                     one_of("call result read prompt denial trust tool-change")},
                    {"--outcome", "KIND", "Only this outcome, such as ok, tool-error or denied", "",
                     one_of("ok tool-error server-error timeout cancelled sign-in-needed untrusted denied failed")},
                    {"--since", "TIME", "Only from this date or time on, in UTC"},
                    {"--lines", "COUNT", "How many of the last entries to show (default 100)", "-n"}},
          .examples = {"tenon audit --source jira --since 2026-01-31", "tenon audit --event denial",
                       "tenon audit --summary"},
          .run = run_audit};
}

}  // namespace tenon::cli
