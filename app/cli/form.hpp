// The form that a server asks a person to fill in: what each field takes, apart from any terminal.
#pragma once

#include <string>
#include <tenon/json.hpp>
#include <vector>

namespace tenon::cli {

/// One property of a `requestedSchema`, whose text must outlive this. Values are JSON.
class Field {
 public:
  struct Choice {
    json::View value;
    std::string label;
  };

  Field(std::string name, json::View schema, bool required);

  const std::string& name() const { return name_; }
  bool required() const { return required_; }
  const std::vector<Choice>& choices() const { return choices_; }
  std::string title() const { return schema_["title"].text(name_); }
  std::string description() const { return schema_["description"].text(); }

  /// Empty if there is none.
  std::string default_value() const;

  /// As in "a whole number, 1 to 100".
  std::string expectation() const;

  /// The value that a person means by `typed`, or an empty text if it doesn't meet expectation().
  std::string read(std::string_view typed) const;

  /// A value as a person would put it. Not yet printable.
  std::string show(json::View value) const;

 private:
  enum class Kind { text, number, integer, boolean, one_choice, many_choices };

  const Choice* find_choice(std::string_view word) const;
  std::string read_text(std::string_view typed) const;
  std::string read_number(std::string_view word) const;
  std::string read_choices(std::string_view list) const;

  std::string name_;
  json::View schema_;
  bool required_;
  std::vector<Choice> choices_;
  Kind kind_ = Kind::text;
};

/// Throws Status::unsupported for a form that is too large, or has a field of a type that MCP doesn't allow.
std::vector<Field> form_fields(json::View schema);

/// Whether `text` is an `email`, `uri`, `date` or `date-time`. Any text has any other format.
bool has_format(std::string_view text, std::string_view format);

}  // namespace tenon::cli
