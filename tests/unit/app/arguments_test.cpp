#include "cli/arguments.hpp"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "support/scratch.hpp"

namespace tenon::cli {
namespace {

using testing::error_from;
using ::testing::HasSubstr;
using ::testing::Not;

std::string compose(const std::vector<std::string>& words, std::string_view schema = "{}",
                    std::optional<std::string> object = {}) {
  const std::map<std::string, std::string> files = {{"notes", "\xEF\xBB\xBFone\r\ntwo\n"},
                                                    {"latin1", "caf\xE9"},
                                                    {"utf16", std::string("a\0b\0", 4)},
                                                    {"-", "\xEF\xBB\xBF{\"a\": 1.10}\r\n"}};
  return Arguments(words, std::move(object), [&](const std::string& path) { return files.at(path); })
      .typed_by(json::View(schema));
}

/// The JSON that `k=text` becomes, or "refused".
std::string typed_as(const std::string& property, const std::string& text) {
  const std::string schema = R"({"$defs": {"n": {"type": "integer"}, "a/b c": {"type": "boolean"},
      "loop": {"anyOf": [{"$ref": "#/$defs/loop"}, {"$ref": "#/$defs/loop"}]}}, "properties": {"k": )" +
                             property + "}}";
  try {
    const std::string arguments = compose({"k=" + text}, schema);
    EXPECT_TRUE(json::is_valid(arguments)) << arguments;
    return std::string(json::View(arguments)["k"].raw());
  } catch (const Error& error) {
    EXPECT_EQ(error.status, Status::invalid);
    return "refused";
  }
}

TEST(Arguments, AreTypedByTheSchema) {
  const std::vector<std::array<std::string, 3>> cases = {
      {R"({"type": "string"})", "123", R"("123")"},
      {R"({"type": "string"})", "", R"("")"},
      {R"({"type": "string"})", "a=b:=c", R"("a=b:=c")"},
      {"{}", "true", R"("true")"},
      {R"({"type": "integer"})", "9007199254740993", "9007199254740993"},
      {R"({"type": "integer"})", "1e3", "1e3"},
      {R"({"type": "integer"})", "1.5", "refused"},
      {R"({"type": "integer"})", "007", "refused"},
      {R"({"type": "number"})", "-0.10", "-0.10"},
      {R"({"type": "number"})", "1,\"x\":2", "refused"},
      {R"({"type": "number"})", "", "refused"},
      {R"({"type": "boolean"})", "false", "false"},
      {R"({"type": "boolean"})", "1", "refused"},
      {R"({"type": ["integer", "null"]})", "null", "null"},
      {R"({"type": ["integer", "string"]})", "5", R"("5")"},
      {R"({"type": "array"})", "[1, 2]", "[1, 2]"},
      {R"({"type": "array"})", "{}", "refused"},
      {R"({"type": "object"})", R"({"a":1})", R"({"a":1})"},
      {R"({"anyOf": [{"type": "null"}, {"type": "number"}]})", "2", "2"},
      {R"({"oneOf": [{"const": "all"}, {"type": "integer"}]})", "all", R"("all")"},
      {R"({"oneOf": [{"const": "all"}, {"type": "integer"}]})", "3", "3"},
      {R"({"enum": [1, "2"]})", "1", "1"},
      {R"({"enum": [1, "2"]})", "2", R"("2")"},
      {R"({"type": "string", "enum": ["a"]})", "b", "refused"},
      {R"({"$ref": "#/$defs/n"})", "4", "4"},
      {R"({"$ref": "#/$defs/a~1b%20c"})", "true", "true"},
      {R"({"allOf": [{"title": "x"}, {"$ref": "#/$defs/n"}]})", "4", "4"},
      {R"({"$ref": "#/$defs/loop"})", "4", R"("4")"},
      {R"({"$ref": "other.json"})", "4", R"("4")"},
  };
  for (const auto& [property, text, expected] : cases)
    EXPECT_EQ(typed_as(property, text), expected) << property << text;
}

TEST(Arguments, FindPropertiesWhereverTheSchemaKeepsThem) {
  EXPECT_EQ(compose({"n=1"}, R"({"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"n": {"type": "number"}}}}})"),
            R"({"n":1})");
  EXPECT_EQ(compose({"n=1"}, R"({"oneOf": [{"properties": {"n": {"type": "number"}}}]})"), R"({"n":1})");
  EXPECT_EQ(compose({"n=1"}, R"({"additionalProperties": {"type": "number"}})"), R"({"n":1})");
  EXPECT_EQ(compose({"n=1"}, ""), R"({"n":"1"})");
}

TEST(Arguments, ComeFromJsonFilesAndStdin) {
  EXPECT_EQ(compose({"k:=1"}, R"({"properties": {"k": {"type": "string"}}})"), R"({"k":1})");
  EXPECT_EQ(compose({"k@=notes"}), R"({"k":"one\r\ntwo\n"})");
  EXPECT_EQ(compose({"-"}), R"({"a":1.10})");
  EXPECT_EQ(compose({}, "{}", "-"), R"({"a":1.10})");
  EXPECT_EQ(compose({"b=x"}, "{}", R"({"a": 1, "b": 2})"), R"({"a":1,"b":"x"})");
}

TEST(Arguments, NameTheMistake) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"word"}, "no name"},
      {{":=1"}, "no name"},
      {{"k:={"}, "invalid JSON"},
      {{"k=1", "k:=2"}, "twice"},
      {{"k@=latin1"}, "UTF-8"},
      {{"k@=utf16"}, "UTF-8"},
      {{"k=\xFF"}, "UTF-8"},
      {{"k@=-", "-"}, "stdin is named twice"},
      {{"-", "-"}, "two JSON objects"},
  };
  for (const auto& slip : cases) EXPECT_THAT(error_from([&] { compose(slip.first); }).message, HasSubstr(slip.second));
  EXPECT_THAT(error_from([] { compose({}, "{}", "[]"); }).message, HasSubstr("not a JSON object"));
}

TEST(Arguments, ErrorsLeaveTheValueOut) {
  const Error error = error_from([] { compose({"pin=hunter2"}, R"({"properties": {"pin": {"type": "integer"}}})"); });
  EXPECT_EQ(error.message, "argument `pin` must be integer");
  EXPECT_THAT(error.hint, Not(HasSubstr("hunter2")));
}

TEST(Arguments, AnyTextArrivesUnchangedOrIsRefused) {
  const std::vector<std::string> pieces = {"1",    "9007199254740993",
                                           "0",    "-",
                                           ".",    "e",
                                           "\"",   "\\",
                                           "[",    "]",
                                           "{",    "}",
                                           ",",    ":",
                                           "=",    "@",
                                           "\n",   "\x1b",
                                           "é",    "😀",
                                           "true", "null"};
  std::mt19937 random(7);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (auto count = random() % 5; count > 0; --count) text += pieces[random() % pieces.size()];
    const std::string as_string = typed_as(R"({"type": "string"})", text);
    ASSERT_EQ(json::View(as_string).text("not a string"), text);
    const std::string as_value = typed_as(R"({"type": ["number", "boolean", "null", "array", "object"]})", text);
    const bool fits = json::is_valid(text) && !json::View(text).is_string();
    ASSERT_EQ(as_value, fits ? json::View(text).raw() : "refused");
    accepted += fits ? 1 : 0;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace tenon::cli
