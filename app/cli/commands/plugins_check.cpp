// plugins check. A child runs the plugin and sends each step as a line of JSON, so the parent can tell which step
// crashed or hung.
#include <fmt/core.h>

#include <array>
#include <tenon/text.hpp>

#include "cli/commands/all.hpp"
#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/layout.hpp"
#include "cli/utf8.hpp"
#include "os/path.hpp"
#include "os/process.hpp"
#include "os/subprocess.hpp"

namespace tenon::cli {
namespace {

using StepOutcome = CheckStep::Outcome;

constexpr std::array<std::string_view, 4> step_outcome_names = {"begun", "passed", "refused", "failed"};
constexpr std::string_view last_check_step = "exit";

/// Longer than the time that the Host gives a step, so that a plugin can time out cleanly.
constexpr Millis usual_step_timeout = std::chrono::seconds(15);

json::Object check_step_json(const CheckStep& step) {
  constexpr size_t longest_detail = 8192;
  return json::Object()
      .add("step", step.name)
      .add("outcome", step_outcome_names.at(static_cast<size_t>(step.outcome)))
      .add("detail", as_valid_utf8(step.detail.substr(0, longest_detail)));
}

Exit check_as_child(const Context& context) {
  os::Handle channel = os::inherited_channel();
  if (!channel) throw Error(Status::invalid, "this process was not started by Tenon", "leave out --child");
  const os::ParentChannel parent(std::move(channel));
  const auto report = [&](const CheckStep& step) { parent.write_line(check_step_json(step).take()); };
  HostOptions options{.config_file = os::to_path(context.invocation.text("--config")),
                      .profile = context.invocation.text("--profile"),
                      .record = false};
  options.handlers.trust = [&](const TrustScreen& screen) {
    parent.write_line(as_valid_utf8(json::Object()
                                        .add("screen", to_text(screen))
                                        .add("name", screen.name)
                                        .add("fingerprint", screen.fingerprint)
                                        .raw()));
    return parent.await_line();
  };
  options.handlers.log = [](const LogEntry& entry) {
    if (entry.level != LogLevel::debug) console::tell(entry.text + '\n');
  };
  Host(std::move(options)).check_plugin(os::to_path(context.operand(0)), report);
  report({std::string(last_check_step), StepOutcome::begun});
  return Exit::done;
}

/// The parent's side of the check. It starts the child, times its steps and collects their outcomes.
class PluginCheck {
 public:
  explicit PluginCheck(const Context& context) : context_(context), child_({child_words(context)}) {
    if (const std::optional<double> seconds = context.invocation.amount("--timeout")) {
      step_timeout_ = std::chrono::ceil<Millis>(std::chrono::duration<double>(*seconds));
    }
  }

  void run() {
    try {
      for (;;) {
        const std::optional<std::string> line = child_.read_line(clock_);
        if (!line) break;
        take(*line);
      }
      const os::Subprocess::Ending ending = child_.wait(clock_);
      if (!ending.is_success || running_ != last_check_step) fail_running_step("the process " + ending.text);
    } catch (const Error& error) {
      if (error.status != Status::timeout) throw;
      fail_running_step(fmt::format("it hangs: no result after {} s", static_cast<double>(timeout().count()) / 1000));
    }
  }

  const std::vector<CheckStep>& steps() const { return steps_; }
  const std::string& output() const { return child_.output(); }

 private:
  static std::vector<std::string> child_words(const Context& context) {
    std::vector<std::string> words = {os::to_utf8(os::own_program()), "plugins", "check", "--child"};
    for (const std::string_view flag : {"--config", "--profile"}) {
      if (context.invocation.has(flag)) words.push_back(fmt::format("{}={}", flag, context.invocation.text(flag)));
    }
    words.insert(words.end(), {"--", context.operand(0)});
    return words;
  }

  Millis timeout() const { return running_.empty() ? std::max(step_timeout_, usual_step_timeout) : step_timeout_; }

  void take(const std::string& line) {
    constexpr size_t most_lines = 10'000;
    if (!json::is_valid(line) || ++lines_ > most_lines) return;
    const json::View message(line);
    const auto* outcome = std::ranges::find(step_outcome_names, message["outcome"].text());
    if (message["screen"].exists()) {
      ask_trust(message);
    } else if (outcome == step_outcome_names.begin()) {
      running_ = message["step"].text();
    } else if (outcome != step_outcome_names.end()) {
      running_.clear();
      steps_.push_back({message["step"].text(), static_cast<StepOutcome>(outcome - step_outcome_names.begin()),
                        message["detail"].text()});
    }
    clock_.restart(timeout());
  }

  void ask_trust(json::View question) {
    const std::string name = question["name"].text();
    const std::string screen = question["screen"].text();
    const std::string refusal = fmt::format("the plugin '{}' is not trusted", name);
    if (!Context::can_ask()) {
      std::string findings;
      for (const CheckStep& step : steps_) {
        if (step.outcome == StepOutcome::failed) findings += "\nFound so far: " + step.detail;
      }
      throw Error(Status::untrusted, refusal + ", so its code was not checked" + findings,
                  fmt::format("run this in a terminal, or add this to your own config file:\n  trusted: [\"{}\"]",
                              question["fingerprint"].text()))
          .at(Stage::trust)
          .with_detail(screen);
    }
    if (!console::confirm(indented(screen, "") + '\n', fmt::format("Trust {} for this run?", spelled_out(name)))) {
      throw Error(Status::untrusted, refusal + ": the answer was no").at(Stage::trust);
    }
    child_.write_line("yes");
  }

  void fail_running_step(std::string reason) {
    const std::string gap = steps_.empty() ? "start" : "after " + steps_.back().name;
    steps_.push_back({running_.empty() ? gap : running_, StepOutcome::failed, std::move(reason)});
  }

  const Context& context_;
  os::Subprocess child_;
  CallScope clock_{context_.interruption(), usual_step_timeout};
  Millis step_timeout_ = usual_step_timeout;
  std::string running_;
  std::vector<CheckStep> steps_;
  size_t lines_ = 0;
};

Exit run_plugins_check(Context& context) {
  if (context.invocation.has("--child")) return check_as_child(context);
  if (std::error_code unknown; !std::filesystem::is_directory(os::to_path(context.operand(0)), unknown)) {
    throw Error(Status::invalid, fmt::format("`{}` is not a folder", context.operand(0)),
                "name the folder that holds plugin.json; `tenon plugins list` shows those of installed plugins");
  }
  context.record_nothing();
  context.host();  // A mistake in the config is no finding.
  PluginCheck check(context);
  check.run();

  json::Array steps;
  json::Array findings;
  Rows rows;
  for (const CheckStep& step : check.steps()) {
    steps.add(check_step_json(step));
    if (step.outcome == StepOutcome::failed) findings.add(check_step_json(step));
    rows.push_back({std::string(step_outcome_names.at(static_cast<size_t>(step.outcome))), step.name, step.detail});
  }
  if (context.wants_json()) {
    Context::print_json(json::Object().add("steps", steps).add("findings", findings).add("output", check.output()));
  } else {
    const auto count = static_cast<size_t>(std::ranges::count(check.steps(), StepOutcome::failed, &CheckStep::outcome));
    console::print(fmt::format("{}{}.\n", columns(rows), counted(count, "finding")));
    if (!check.output().empty()) console::tell("Its last output:\n" + indented(check.output(), "  | "));
  }
  return findings.empty() ? Exit::done : Exit::reported;
}

}  // namespace

Command plugins_check_command() {
  return {.name = "plugins check",
          .summary = "Check a plugin's files, then try its code in a child process",
          .operands = {"DIR", 1, 1},
          .operand_values = {{Values::Of::folders}},
          .flags = {{"--child", "", "Be that child process; only Tenon itself passes this"}},
          .examples = {"tenon plugins check build/plugins/acme", "tenon plugins check ./acme --timeout 60"},
          .run = run_plugins_check};
}

}  // namespace tenon::cli
