#include "cli/agent_entry.hpp"

#include <fmt/core.h>

#include <tenon/json.hpp>
#include <utility>

#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

using gateway::EntryForm;
using NamedTexts = std::vector<std::pair<std::string, std::string>>;

std::string in_single_quotes(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + '\'';
}

/// The lines of `inside`, a level deeper, between two brackets.
std::string bracketed(std::string_view opening, std::string_view inside, char closing) {
  std::string text = std::string(opening) + "\n  ";
  for (const char c : inside) text += c == '\n' ? std::string("\n  ") : std::string(1, c);
  return text + '\n' + closing;
}

/// The members of one entry. TOML reads JSON's strings, numbers and arrays alike.
class EntryWriter {
 public:
  EntryWriter(const EntryForm& form, std::string_view type) : form_(form) {
    if (form.is_in_list) add("name", "tenon");
    if (!type.empty()) add(form.type_key, type);
  }

  template <class Value>
  void add(std::string_view key, const Value& value) {
    members_.push_back(member(key, json::encode(value)));
  }

  void add_command(const std::string& program, std::vector<std::string> arguments) {
    if (form_.has_arguments_in_command) {
      arguments.insert(arguments.begin(), program);
      return add("command", arguments);
    }
    add("command", program);
    add("args", arguments);
  }

  void add_map(std::string_view key, const NamedTexts& map) {
    if (map.empty()) return;
    std::vector<std::string> inner;
    for (const auto& [name, value] : map) inner.push_back(member(name, json::encode(value)));
    const bool is_one_line = form_.is_toml || inner.size() == 1;
    members_.push_back(
        member(key, is_one_line ? "{ " + joined(inner, ", ") + " }" : bracketed("{", joined(inner, ",\n"), '}')));
  }

  void add_variable(const std::string& name, const std::string& value) {
    if (!form_.has_env_as_pairs) return add_map("env", {{name, value}});
    add("env", json::Array().add(std::vector{name, value}));
  }

  AgentEntry finish(bool holds_token) {
    for (const auto& [key, value] : form_.settings) {
      if (!key.empty()) members_.push_back(member(key, value));
    }
    return {.text = form_.is_toml ? toml_file() : json_file(), .command = command(), .holds_token = holds_token};
  }

 private:
  std::string member(std::string_view key, std::string_view value) const {
    return form_.is_toml ? fmt::format("{} = {}", key, value) : fmt::format("\"{}\": {}", key, value);
  }

  std::string toml_file() const {
    const std::string header =
        form_.is_in_list ? fmt::format("[[{}]]", form_.servers_path) : fmt::format("[{}.tenon]", form_.servers_path);
    return fmt::format("{}\n{}\n", header, joined(members_, "\n"));
  }

  std::string json_file() const {
    const auto object_with = [&](std::string_view key, const std::string& value) {
      return bracketed("{", member(key, value), '}');
    };
    const std::string entry = bracketed("{", joined(members_, ",\n"), '}');
    std::string text = form_.is_in_list ? bracketed("[", entry, ']') : object_with("tenon", entry);
    std::string_view path = form_.servers_path;
    for (size_t dot = path.rfind('.'); dot != std::string_view::npos; dot = path.rfind('.')) {
      text = object_with(path.substr(dot + 1), text);
      path = path.substr(0, dot);
    }
    return object_with(path, text) + '\n';
  }

  std::string command() const {
    if (form_.add_command.empty()) return {};
    return fmt::format("{} {}", form_.add_command, in_single_quotes('{' + joined(members_, ", ") + '}'));
  }

  const EntryForm& form_;
  std::vector<std::string> members_;
};

/// Through the npm package mcp-remote, which expands the variable itself: the token stays out of its arguments.
AgentEntry bridged_entry(const EntryForm& form, const std::string& url, const std::string& token) {
  std::vector<std::string> arguments{"-y", "mcp-remote", url};
  if (url.starts_with("http:")) arguments.emplace_back("--allow-http");
  if (!token.empty()) arguments.insert(arguments.end(), {"--header", "Authorization:${TENON_AUTHORIZATION}"});
  EntryWriter entry(form, form.stdio_type);
  entry.add_command("npx", std::move(arguments));
  if (!token.empty()) entry.add_variable("TENON_AUTHORIZATION", "Bearer " + token);
  return entry.finish(!token.empty());
}

}  // namespace

AgentEntry stdio_entry(const EntryForm& form, const std::string& program, std::vector<std::string> arguments,
                       const std::set<std::string>& variables) {
  EntryWriter entry(form, form.stdio_type);
  entry.add_command(program, std::move(arguments));
  if (form.variables == EntryForm::Variables::listed) {
    entry.add("env_vars", std::vector(variables.begin(), variables.end()));
  } else if (form.variables == EntryForm::Variables::referenced) {
    NamedTexts references;
    for (const std::string& name : variables) references.emplace_back(name, form.reference_to(name));
    entry.add_map("env", references);
  }
  return entry.finish(/*holds_token=*/false);
}

AgentEntry http_entry(const EntryForm& form, const std::string& url, const std::string& token) {
  if (form.url_key.empty()) return bridged_entry(form, url, token);
  EntryWriter entry(form, form.http_type);
  entry.add(form.url_key, url);
  if (!token.empty()) entry.add_map(form.headers_key, {{"Authorization", "Bearer " + token}});
  return entry.finish(!token.empty());
}

}  // namespace tenon::cli
