#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "cli/schema.hpp"
#include "cli/utf8.hpp"

namespace tenon::cli {
namespace {

void require_text(std::string_view text, std::string_view what) {
  if (is_text(text)) return;
  throw Error(Status::invalid, fmt::format("{} is not UTF-8 text", what),
              "convert it, or encode it as the tool asks, such as with base64");
}

void require_json(std::string_view text, std::string_view what, const std::string& hint) {
  try {
    json::check(text);
  } catch (const Error& error) {
    throw Error(Status::invalid, fmt::format("{}: {}", what, error.message), hint);
  }
}

std::string read_text(const Arguments::Reader& read, const std::string& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string text = read(path);
  require_text(text, path == "-" ? "stdin" : path);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

bool is_whole_number(json::View value) {
  if (!value.is_number()) return false;
  if (value.raw().find_first_of(".eE") == std::string_view::npos) return true;
  const std::optional<double> number = value.number();
  return number && std::trunc(*number) == *number;
}

bool allows_string(const Alternative& alternative, std::string_view text) {
  if (alternative.constant.exists()) return alternative.constant.is(text);
  return alternative.type.empty() || alternative.type == "string";
}

bool allows_value(const Alternative& alternative, json::View value) {
  if (const json::View constant = alternative.constant; constant.exists()) {
    if (value.is_number())
      return constant.raw() == value.raw() || (value.number() && value.number() == constant.number());
    if (value.is_array()) return constant.is_array();
    return value.is_object() ? constant.is_object() : !value.is_string() && constant.raw() == value.raw();
  }
  const std::string& type = alternative.type;
  return (type == "integer" && is_whole_number(value)) || (type == "number" && value.is_number()) ||
         (type == "boolean" && value.is_bool()) || (type == "null" && value.is_null()) ||
         (type == "array" && value.is_array()) || (type == "object" && value.is_object());
}

std::string typed_value(const InputSchema& schema, const std::string& name, const std::string& text) {
  const std::vector<Alternative> alternatives = schema.alternatives(name);
  if (std::ranges::any_of(alternatives, [&](const Alternative& one) { return allows_string(one, text); })) {
    return json::quote(text);
  }
  const json::View value(text);
  if (json::is_valid(text) &&
      std::ranges::any_of(alternatives, [&](const Alternative& one) { return allows_value(one, value); })) {
    return std::string(value.raw());
  }
  throw Error(
      Status::invalid, fmt::format("argument `{}` must be {}", name, schema.describe(alternatives)),
      fmt::format("write numbers, true, false, arrays and objects as in JSON; {}:=JSON skips this check", name));
}

}  // namespace

Arguments::Arguments(std::span<const std::string> words, std::optional<std::string> object, const Reader& read) {
  bool stdin_used = false;
  const Reader read_once = [&](const std::string& path) {
    if (path == "-" && std::exchange(stdin_used, true)) {
      throw Error(Status::invalid, "stdin is named twice", "put one of the two in a file");
    }
    return read(path);
  };
  std::set<std::string> names;
  for (const std::string& word : words) {
    if (word == "-") {
      if (object) throw Error(Status::invalid, "two JSON objects of arguments are given", "give --args or `-`, once");
      object = word;
      continue;
    }
    const Assignment& assignment = assignments_.emplace_back(parse(word, read_once));
    if (!names.insert(assignment.name).second) {
      throw Error(Status::invalid, fmt::format("argument `{}` is given twice", assignment.name),
                  fmt::format(R"(write a list as {}='["a", "b"]')", assignment.name));
    }
  }
  if (!object) return;
  const std::string_view origin = object == "-" ? "stdin" : "--args";
  const std::string hint = R"(give an object, such as {"path": "notes.txt"})";
  object_ = object == "-" ? read_text(read_once, "-") : std::move(*object);
  require_text(object_, origin);
  require_json(object_, origin, hint);
  if (!json::View(object_).is_object())
    throw Error(Status::invalid, fmt::format("{} is not a JSON object", origin), hint);
}

Arguments::Assignment Arguments::parse(const std::string& word, const Reader& read) {
  const size_t equals = word.find('=');
  const char mark = equals != std::string::npos && equals > 0 ? word[equals - 1] : '=';
  const size_t name_size = mark == ':' || mark == '@' ? equals - 1 : equals;
  if (equals == std::string::npos || name_size == 0 || word.starts_with('{')) {
    throw Error(Status::invalid, "an argument has no name",
                "write NAME=VALUE, NAME:=JSON or NAME@=FILE, or give a JSON object with --args");
  }
  Assignment assignment{word.substr(0, name_size), word.substr(equals + 1), mark == ':'};
  const std::string what = fmt::format("argument `{}`", assignment.name);
  require_text(mark == '@' ? assignment.name : word, what);
  if (mark == '@') assignment.value = read_text(read, assignment.value);
  if (mark == ':') require_json(assignment.value, what, fmt::format("for plain text, write {}=TEXT", assignment.name));
  return assignment;
}

std::string Arguments::typed_by(json::View input_schema) const {
  const InputSchema schema(input_schema);
  json::Object arguments;
  for (const json::Member& member : json::View(object_).members()) {
    if (std::ranges::count(assignments_, member.name, &Assignment::name) == 0) arguments.add(member.name, member.value);
  }
  for (const Assignment& given : assignments_) {
    const std::string value = given.is_json ? given.value : typed_value(schema, given.name, given.value);
    arguments.add(given.name, json::View(value));
  }
  return arguments.take();
}

Pairs Arguments::as_texts() const {
  const std::string object = typed_by({});
  Pairs texts;
  for (const auto& [name, value] : json::View(object).members()) {
    if (!value.is_string()) {
      throw Error(Status::invalid, fmt::format("argument `{}` must be a string", name),
                  fmt::format("write {}=TEXT", name));
    }
    texts.emplace_back(name, value.text());
  }
  return texts;
}

}  // namespace tenon::cli
