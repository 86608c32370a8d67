#include "cli/elicitation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tenon/text.hpp>

#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/form.hpp"
#include "cli/layout.hpp"
#include "os/console.hpp"

namespace tenon::cli {
namespace {

using Action = ElicitationAnswer::Action;

std::string emphasised(std::string_view text) {
  return console::styled(console::Stream::err, console::Style::bold, spelled_out(text));
}

/// Marked at the margin, so that a server's words can't pass for Tenon's.
std::string server_words(std::string_view text) { return indented(text, "  | "); }

std::string question_heading(const Elicitation& question) {
  return fmt::format("Server {} asks you to {}:\n{}{}", emphasised(question.server),
                     question.wants_url() ? "open a page" : "fill in a form", server_words(question.message()),
                     question.wants_url() ? url_notice(question.url()) : "");
}

/// Leads a person through one elicitation, a line at a time.
class FormPrompter {
 public:
  FormPrompter(const Elicitation& question, const AskLine& ask)
      : question_(question), ask_(ask), unshown_('\n' + question_heading(question)) {}

  ElicitationAnswer run() && {
    try {
      return {Action::accept, question_.wants_url() ? await_page() : fill_form()};
    } catch (const Dismissed& dismissed) {
      return {dismissed.action};
    }
  }

 private:
  /// Thrown when the person declines or cancels, which they may do at any prompt.
  struct Dismissed {
    Action action;
  };

  std::string next_line(std::string_view prompt) {
    std::optional<std::string> line = ask_(std::exchange(unshown_, {}).append(prompt));
    if (!line || trimmed(*line) == "!cancel") throw Dismissed{Action::cancel};
    if (trimmed(*line) == "!decline") throw Dismissed{Action::decline};
    return std::move(*line);
  }

  /// One of `verbs`, typed whole or by its initial. Enter alone chooses nothing.
  std::string_view choose(std::vector<std::string_view> verbs) {
    verbs.insert(verbs.end(), {"decline", "cancel"});
    std::vector<std::string> labels;
    labels.reserve(verbs.size());
    for (const std::string_view verb : verbs) labels.push_back(fmt::format("[{}]{}", verb[0], verb.substr(1)));
    for (;;) {
      const std::string word = lowered(trimmed(next_line(joined(labels, ", ") + "? ")));
      const auto verb = std::ranges::find_if(verbs, [&](auto one) { return word == one || word == one.substr(0, 1); });
      if (verb == verbs.end()) continue;
      if (*verb == "decline") throw Dismissed{Action::decline};
      if (*verb == "cancel") throw Dismissed{Action::cancel};
      return *verb;
    }
  }

  std::string await_page() {
    unshown_ += "Tenon does not open it. If you trust it, open it in your browser, and say when you have finished.\n";
    choose({"finished"});
    return "{}";
  }

  std::string fill_form() {
    fields_ = form_fields(question_.schema());
    for (const Field& field : fields_) values_.push_back(field.default_value());
    if (fields_.empty()) {
      choose({"accept"});
      return "{}";
    }
    unshown_ += "Enter keeps the value in brackets. Type !decline or !cancel to leave. Never give a password here.\n";
    for (size_t i = 0; i < fields_.size(); ++i) fill_field(i);
    for (summarise(); choose({"send", "edit"}) == "edit"; summarise()) edit();
    json::Object content;
    for (size_t i = 0; i < fields_.size(); ++i) content.add(fields_[i].name(), json::View(values_[i]));
    return content.take();
  }

  std::string shown_value(size_t index) const { return spelled_out(fields_[index].show(json::View(values_[index]))); }

  void fill_field(size_t index) {
    const Field& field = fields_[index];
    std::string& value = values_[index];
    unshown_ +=
        fmt::format("\n{}/{} {} ({}{})\n{}", index + 1, fields_.size(), emphasised(field.title()), field.expectation(),
                    field.required() ? "; required" : "", server_words(field.description()));
    size_t position = 0;
    for (const Field::Choice& choice : field.choices()) {
      unshown_ += fmt::format("  {}) {}\n", ++position, spelled_out(choice.label));
    }
    for (;;) {
      const std::string line = next_line(value.empty() ? "> " : fmt::format("[{}] > ", shown_value(index)));
      const std::string_view word = trimmed(line);
      if (word == "!reset") value = field.default_value();
      if (word.empty() || word == "!reset") {
        if (!value.empty() || !field.required()) return;
        unshown_ += "This field is required.\n";
      } else if (std::string read = field.read(word == "!empty" ? "" : line); !read.empty()) {
        value = std::move(read);
        return;
      } else {
        unshown_ += fmt::format("That doesn't fit. Give {}.\n", field.expectation());
      }
    }
  }

  void summarise() {
    Rows rows;
    for (size_t i = 0; i < fields_.size(); ++i) {
      rows.push_back({fmt::format("{})", i + 1), spelled_out(fields_[i].title()),
                      values_[i].empty() ? "(left out)" : shown_value(i)});
    }
    unshown_ += fmt::format("\nYour answer to {}:\n{}", emphasised(question_.server), columns(rows, "  "));
  }

  void edit() {
    const std::string line =
        fields_.size() == 1 ? "1" : next_line(fmt::format("Which field, 1 to {}? ", fields_.size()));
    const int64_t position = json::View(line).integer().value_or(0);
    if (position < 1 || position > std::ssize(fields_)) return;
    unshown_ += "Type !reset to take your answer back, or !empty for an empty text or list.\n";
    fill_field(static_cast<size_t>(position - 1));
  }

  const Elicitation& question_;
  const AskLine& ask_;
  std::string unshown_;  ///< Goes out with the next prompt.
  std::vector<Field> fields_;
  std::vector<std::string> values_;  ///< JSON, or empty for a field that is left out.
};

}  // namespace

// This follows browsers, not RFC 3986: to them a backslash is a slash, so it ends the host.
std::string url_notice(std::string_view url) {
  const std::string shown = spelled_out(url);
  const std::string folded = lowered(shown);
  std::string notice = fmt::format("URL:  {}\n", shown);
  const auto caution = [&](std::string_view text) { notice += fmt::format("Take care: {}.\n", text); };
  if (!folded.starts_with("https://") && !folded.starts_with("http://")) {
    caution("this is not the address of a web page");
    return notice;
  }
  const size_t start = std::min(folded.find_first_not_of("/\\", folded.find('/')), folded.size());
  const std::string authority = folded.substr(start, folded.find_first_of("/\\?#", start) - start);
  const std::string host = authority.substr(authority.rfind('@') + 1);
  notice += fmt::format("Host: {}\n", emphasised(host));
  if (folded.starts_with("http://")) caution("the connection is not encrypted");
  if (host != authority) caution("what stands before the @ is not the host");
  const bool is_disguised = std::ranges::any_of(host, [](unsigned char c) { return c > '~' || c == '%'; });
  if (is_disguised || host.find("xn--") != std::string::npos) caution("the host's letters may imitate another name");
  if (shown.find('\\') != std::string::npos) caution("the URL has a backslash or an invisible character");
  return notice;
}

ElicitationAnswer prompt_for_answer(const Elicitation& question, const AskLine& ask) {
  return FormPrompter(question, ask).run();
}

ElicitationAnswer elicit_on_console(const Elicitation& question) {
  if (!Context::can_ask()) {
    console::tell(question_heading(question) + "Declined, as there is no terminal to ask on.\n");
    return {Action::decline};
  }
  try {
    console::Dialogue dialogue(question.call);
    ElicitationAnswer answer = prompt_for_answer(question, [&](std::string_view text) { return dialogue.ask(text); });
    if (question.call.cancelled() && !os::is_interrupted()) console::tell("The question was withdrawn.\n");
    return answer;
  } catch (const Error& error) {
    if (error.status != Status::unsupported) return {Action::cancel};
    Context::warn(fmt::format("{}: declined a form: {}", question.server, error.message));
    return {Action::decline};
  }
}

}  // namespace tenon::cli
