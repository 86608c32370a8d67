#include "cli/form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <set>
#include <tenon/error.hpp>

#include "cli/layout.hpp"
#include "cli/utf8.hpp"

namespace tenon::cli {
namespace {

constexpr size_t most_form_fields = 200;
constexpr size_t most_field_choices = 1000;

/// Takes a start of this shape off `text`, if it has one. `9` stands for any digit.
bool take_shape(std::string_view& text, std::string_view shape) {
  const auto fits = [](unsigned char c, unsigned char wanted) {
    return wanted == '9' ? std::isdigit(c) != 0 : c == wanted;
  };
  if (!std::ranges::equal(text.substr(0, shape.size()), shape, fits)) return false;
  text.remove_prefix(shape.size());
  return true;
}

unsigned digits_at(std::string_view text, size_t start, size_t count = 2) {
  unsigned value = 0;
  std::from_chars(text.data() + start, text.data() + start + count, value);
  return value;
}

bool take_date(std::string_view& text) {
  const std::string_view date = text;
  if (!take_shape(text, "9999-99-99")) return false;
  const std::chrono::year year(static_cast<int>(digits_at(date, 0, 4)));
  return (year / std::chrono::month(digits_at(date, 5)) / std::chrono::day(digits_at(date, 8))).ok();
}

bool take_hour_and_minute(std::string_view& text) {
  const std::string_view time = text;
  return take_shape(text, "99:99") && digits_at(time, 0) < 24 && digits_at(time, 3) < 60;
}

/// As RFC 3339 has it.
bool is_date_time(std::string_view text) {
  if (!take_date(text) || !take_shape(text, "T") || !take_hour_and_minute(text)) return false;
  const std::string_view seconds = text;
  if (!take_shape(text, ":99") || digits_at(seconds, 1) > 60) return false;
  if (take_shape(text, ".9")) text.remove_prefix(std::min(text.find_first_not_of("0123456789"), text.size()));
  if (text == "Z") return true;
  return (take_shape(text, "+") || take_shape(text, "-")) && take_hour_and_minute(text) && text.empty();
}

bool is_email(std::string_view text) {
  const size_t at = text.find('@');
  return at != std::string_view::npos && at > 0 && at + 1 < text.size() && at == text.rfind('@');
}

bool is_uri(std::string_view text) {
  const std::string_view scheme = text.substr(0, text.find(':'));
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '+' || c == '-' || c == '.'; };
  return scheme.size() + 1 < text.size() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(scheme, fits);
}

std::string_view format_in_words(std::string_view format) {
  if (format == "email") return "an email address";
  if (format == "uri") return "a URI such as https://example.com";
  if (format == "date") return "a date such as 2030-12-31";
  return format == "date-time" ? "a time such as 2030-12-31T18:00:00Z" : "text";
}

bool is_within(double amount, json::View least, json::View most) {
  return amount >= least.number().value_or(amount) && amount <= most.number().value_or(amount);
}

/// As in ", 1 to 3 characters". Empty with no limit.
std::string limits_in_words(json::View least, json::View most, std::string_view unit = {}) {
  if (least.is_number() && most.is_number()) return fmt::format(", {} to {}{}", least.raw(), most.raw(), unit);
  if (least.is_number()) return fmt::format(", at least {}{}", least.raw(), unit);
  return most.is_number() ? fmt::format(", at most {}{}", most.raw(), unit) : "";
}

std::vector<Field::Choice> choices_of(json::View schema) {
  std::vector<Field::Choice> choices;
  const auto add = [&](json::View value, json::View title) {
    if (value.exists()) choices.push_back({value, title.text(value.text(value.raw()))});
  };
  const std::vector<json::View> titles = schema["enumNames"].items();
  schema["enum"].each_item(
      [&](json::View value) { add(value, choices.size() < titles.size() ? titles[choices.size()] : json::View()); });
  for (const char* keyword : {"oneOf", "anyOf"}) {
    schema[keyword].each_item([&](json::View option) { add(option["const"], option["title"]); });
  }
  return choices;
}

}  // namespace

bool has_format(std::string_view text, std::string_view format) {
  const bool is_one_word = text.find_first_of(" \t") == std::string_view::npos;
  if (format == "email") return is_one_word && is_email(text);
  if (format == "uri") return is_one_word && is_uri(text);
  if (format == "date") return take_date(text) && text.empty();
  return format != "date-time" || is_date_time(text);
}

Field::Field(std::string name, json::View schema, bool required)
    : name_(std::move(name)), schema_(schema), required_(required) {
  const json::View type = schema["type"];
  choices_ = choices_of(type.is("array") ? schema["items"] : schema);
  if (choices_.size() > most_field_choices) {
    throw Error(Status::unsupported, fmt::format("field `{}` has more than {} choices", name_, most_field_choices));
  }
  if (!choices_.empty()) {
    kind_ = type.is("array") ? Kind::many_choices : Kind::one_choice;
  } else if (type.is("number") || type.is("integer")) {
    kind_ = type.is("number") ? Kind::number : Kind::integer;
  } else if (type.is("boolean")) {
    kind_ = Kind::boolean;
  } else if (type && !type.is("string")) {
    throw Error(Status::unsupported, fmt::format("field `{}` is not text, a number, a boolean or a choice", name_));
  }
}

std::string Field::default_value() const { return std::string(schema_["default"] ? schema_["default"].raw() : ""); }

std::string Field::expectation() const {
  switch (kind_) {
    case Kind::number: return "a number" + limits_in_words(schema_["minimum"], schema_["maximum"]);
    case Kind::integer: return "a whole number" + limits_in_words(schema_["minimum"], schema_["maximum"]);
    case Kind::boolean: return "yes or no";
    case Kind::one_choice: return "one choice, by number or name";
    case Kind::many_choices:
      return "choices with commas between" + limits_in_words(schema_["minItems"], schema_["maxItems"], " of them");
    case Kind::text: break;
  }
  return std::string(format_in_words(schema_["format"].text())) +
         limits_in_words(schema_["minLength"], schema_["maxLength"], " characters");
}

std::string Field::read(std::string_view typed) const {
  const std::string_view word = trimmed(typed);
  switch (kind_) {
    case Kind::text: return read_text(schema_["format"] ? word : typed);
    case Kind::number:
    case Kind::integer: return read_number(word);
    case Kind::many_choices: return read_choices(word);
    case Kind::one_choice: {
      const Choice* choice = find_choice(word);
      return std::string(choice ? choice->value.raw() : "");
    }
    case Kind::boolean: break;
  }
  const std::string answer = lowered(word);
  if (answer == "y" || answer == "yes" || answer == "true") return "true";
  return answer == "n" || answer == "no" || answer == "false" ? "false" : "";
}

std::string Field::read_text(std::string_view typed) const {
  double length = 0;
  const bool fits = each_character(typed, [&](unsigned, std::string_view) { ++length; }) &&
                    is_within(length, schema_["minLength"], schema_["maxLength"]) &&
                    has_format(typed, schema_["format"].text());
  return fits ? json::quote(typed) : "";
}

std::string Field::read_number(std::string_view word) const {
  const std::optional<double> number = json::is_valid(word) ? json::View(word).number() : std::nullopt;
  if (!number || !is_within(*number, schema_["minimum"], schema_["maximum"])) return {};
  return std::string(kind_ == Kind::integer && word.find_first_of(".eE") != std::string_view::npos ? "" : word);
}

// What the list shows comes first: among the choices 2, 4 and 8, "2" is the first and not the second.
const Field::Choice* Field::find_choice(std::string_view word) const {
  auto found = std::ranges::find(choices_, word, &Choice::label);
  if (found != choices_.end()) return &*found;
  const int64_t position = json::View(word).integer().value_or(0);
  if (position >= 1 && position <= std::ssize(choices_)) return &choices_[static_cast<size_t>(position - 1)];
  found = std::ranges::find_if(choices_, [word, folded = lowered(word)](const Choice& choice) {
    return choice.value.is(word) || lowered(choice.label) == folded;
  });
  return found == choices_.end() ? nullptr : &*found;
}

std::string Field::read_choices(std::string_view list) const {
  json::Array values;
  std::set<const Choice*> chosen;
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    const Choice* choice = find_choice(trimmed(list.substr(start, end - start)));
    if (!choice) return {};
    if (chosen.insert(choice).second) values.add(choice->value);
    start = end + 1;
  }
  return is_within(static_cast<double>(chosen.size()), schema_["minItems"], schema_["maxItems"]) ? values.take() : "";
}

std::string Field::show(json::View value) const {
  const auto label_of = [&](json::View one) {
    const std::string text = one.text(one.raw());
    const auto choice =
        std::ranges::find_if(choices_, [&](const Choice& c) { return c.value.raw() == one.raw() || c.value.is(text); });
    return choice == choices_.end() ? text : choice->label;
  };
  if (value.is_bool()) return value.flag() ? "yes" : "no";
  if (!value.is_array()) return label_of(value);
  std::vector<std::string> labels;
  value.each_item([&](json::View item) { labels.push_back(label_of(item)); });
  return joined(labels, ", ");
}

std::vector<Field> form_fields(json::View schema) {
  const std::vector<json::Member> properties = schema["properties"].members();
  if (properties.size() > most_form_fields) {
    throw Error(Status::unsupported, fmt::format("the form has more than {} fields", most_form_fields));
  }
  const std::vector<std::string> required = schema["required"].texts();
  std::vector<Field> fields;
  fields.reserve(properties.size());
  for (const auto& [name, property] : properties)
    fields.emplace_back(name, property, std::ranges::count(required, name) > 0);
  return fields;
}

}  // namespace tenon::cli
