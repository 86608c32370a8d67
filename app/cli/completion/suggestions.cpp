// Where in a command line the cursor is. parse_command_line() can't tell: it refuses a line that is unfinished.
#include "cli/completion/suggestions.hpp"

#include <algorithm>
#include <tenon/text.hpp>
#include <utility>

#include "cli/completion/known_names.hpp"

namespace tenon::cli {
namespace {

Suggestions choices_among(std::string_view choices) {
  Suggestions found;
  while (!choices.empty()) {
    const size_t length = std::min(choices.find(' '), choices.size());
    found.words.push_back({std::string(choices.substr(0, length))});
    choices.remove_prefix(std::min(length + 1, choices.size()));
  }
  return found;
}

/// The other shells complete a redirection's file without asking, but bash does not.
bool follows_redirection(const TypedLine& line) {
  const auto starts_with_operator = [](std::string_view word) {
    return word.starts_with('<') || word.starts_with('>') || word.starts_with("2>");
  };
  if (starts_with_operator(line.current)) return true;
  return !line.words.empty() && line.words.back().find_first_not_of("<>2") == std::string::npos &&
         starts_with_operator(line.words.back());
}

class UnfinishedLine {
 public:
  UnfinishedLine(Context& context, const std::vector<std::string>& words)
      : context_(context), invocation_(context.invocation = {}) {
    for (const std::string& word : words) take(word);
  }

  Suggestions suggestions_for(const std::string& typed) const {
    if (awaiting_) return values(awaiting_->values, typed);
    if (!only_operands_ && typed.starts_with('-'))
      return typed.find('=') == std::string::npos ? flags() : joined_value(typed);
    if (!invocation_.command) return commands();
    const Operands& operands = invocation_.command->operands;
    const std::vector<Values>& offered = invocation_.command->operand_values;
    const size_t index = invocation_.operands.size();
    if (offered.empty() || index >= operands.most || wants_help_) return {};
    Suggestions found = values(offered[std::min(index, offered.size() - 1)], typed);
    // A server must not get a flag onto the line by naming something after it.
    if (!only_operands_) std::erase_if(found.words, [](const auto& word) { return word.text.starts_with('-'); });
    return found;
  }

 private:
  void take(const std::string& word) {
    if (awaiting_) {
      invocation_.flags[std::exchange(awaiting_, nullptr)->name] = word;
    } else if (!only_operands_ && word == "--") {
      only_operands_ = true;
    } else if (!only_operands_ && word.size() > 1 && word.starts_with('-')) {
      take_flag(word);
    } else if (invocation_.command) {
      invocation_.operands.push_back(word);
      const auto rest_is_verbatim = invocation_.command->operands.rest_is_verbatim;
      if (rest_is_verbatim && rest_is_verbatim(invocation_.operands)) only_operands_ = true;
    } else if (word == "help" && group_.empty()) {
      wants_help_ = true;
    } else {
      const auto named = std::ranges::find(all_commands(), group_ + word, &Command::name);
      if (named != all_commands().end()) invocation_.command = &*named;
      group_ += word + ' ';
    }
  }

  void take_flag(const std::string& word) {
    const size_t equals = word.find('=');
    const Flag* flag = flag_named(word.substr(0, equals));
    if (!flag) return;
    if (equals != std::string::npos) {
      invocation_.flags[flag->name] = word.substr(equals + 1);
    } else if (flag->value.empty()) {
      invocation_.flags[flag->name];
    } else {
      awaiting_ = flag;
    }
  }

  std::vector<const Flag*> known_flags() const {
    std::vector<const Flag*> known;
    if (invocation_.command) {
      for (const Flag& flag : invocation_.command->flags) known.push_back(&flag);
    }
    for (const Flag& flag : global_flags()) known.push_back(&flag);
    return known;
  }

  const Flag* flag_named(std::string_view name) const {
    for (const Flag* flag : known_flags()) {
      if (flag->name == name || flag->letter == name) return flag;
    }
    return nullptr;
  }

  Suggestions flags() const {
    Suggestions found;
    for (const Flag* flag : known_flags()) {
      if (!invocation_.has(flag->name)) found.words.push_back({std::string(flag->name), std::string(flag->help)});
    }
    return found;
  }

  /// The next word of each command's name. A group has the summary of its default.
  Suggestions commands() const {
    Suggestions found;
    for (const Command& command : all_commands()) {
      if (command.hidden || !command.name.starts_with(group_)) continue;
      const std::string_view rest = command.name.substr(group_.size());
      std::string word(rest.substr(0, rest.find(' ')));
      if (found.words.empty() || found.words.back().text != word)
        found.words.push_back({std::move(word), std::string(command.summary)});
    }
    return found;
  }

  /// For `--flag=value`.
  Suggestions joined_value(const std::string& typed) const {
    const size_t equals = typed.find('=');
    const Flag* flag = flag_named(typed.substr(0, equals));
    Suggestions found = flag ? values(flag->values, typed.substr(equals + 1)) : Suggestions();
    for (Suggestions::Word& word : found.words) word.text.insert(0, typed, 0, equals + 1);
    found.path_follows_equals = true;
    return found;
  }

  Suggestions values(const Values& wanted, const std::string& typed) const {
    switch (wanted.of) {
      case Values::Of::choices: return choices_among(wanted.choices);
      case Values::Of::files: return {Suggestions::Kind::files};
      case Values::Of::folders: return {Suggestions::Kind::folders};
      default: return known_names(context_, wanted.of, typed);
    }
  }

  Context& context_;
  Invocation& invocation_;
  std::string group_;               ///< The words of a command's name so far, each with a blank after it.
  const Flag* awaiting_ = nullptr;  ///< Its value comes next.
  bool only_operands_ = false;
  bool wants_help_ = false;
};

}  // namespace

Suggestions suggest(Context& context, const TypedLine& line) {
  if (follows_redirection(line)) return {Suggestions::Kind::files};
  Suggestions found = UnfinishedLine(context, line.words).suggestions_for(line.current);
  // A control or invisible character would act on the terminal, or hide what the line says.
  std::erase_if(found.words, [&](const Suggestions::Word& word) {
    return !word.text.starts_with(line.current) || word.text.empty() || spelled_out(word.text) != word.text;
  });
  return found;
}

}  // namespace tenon::cli
