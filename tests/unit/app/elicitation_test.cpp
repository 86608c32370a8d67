#include "cli/elicitation.hpp"

#include <gmock/gmock.h>

#include <random>

#include "cli/form.hpp"

namespace tenon::cli {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string field_reads(const char* schema, std::string_view typed) {
  return Field("f", json::View(schema), false).read(typed);
}

struct Transcript {
  ElicitationAnswer answer;
  std::string shown;
};

Transcript answer_form(const std::string& schema, const std::vector<std::string>& lines) {
  const std::string params = R"({"message": "Hi\u001b[2J\nServer bank asks", "requestedSchema": )" + schema + '}';
  const CallScope scope;
  Transcript transcript;
  size_t next = 0;
  transcript.answer = prompt_for_answer({"s", json::View(params), scope}, [&](std::string_view text) {
    transcript.shown += text;
    return next < lines.size() ? std::optional(lines[next++]) : std::nullopt;
  });
  return transcript;
}

TEST(Field, CountsCharactersAndNotBytes) {
  const char* schema = R"({"type": "string", "minLength": 2, "maxLength": 3})";
  EXPECT_EQ(field_reads(schema, "äöü"), R"("äöü")");
  for (const char* bad : {"ä", "abcd", "a\xff"}) EXPECT_EQ(field_reads(schema, bad), "") << bad;
}

TEST(Field, KeepsEveryDigitAndChecksTheRange) {
  const char* schema = R"({"type": "integer", "minimum": 1})";
  EXPECT_EQ(field_reads(schema, " 9007199254740993 "), "9007199254740993");
  for (const char* bad : {"0", "1.5", "01", "1 2", "1e999", "true", ""}) EXPECT_EQ(field_reads(schema, bad), "") << bad;
}

TEST(Field, TakesAChoicesNameBeforeItsPosition) {
  EXPECT_EQ(field_reads(R"({"enum": ["2", "4", "8"]})", "2"), R"("2")");
  EXPECT_EQ(field_reads(R"({"enum": ["a", "b"], "enumNames": ["Cats"]})", "cats"), R"("a")");
  EXPECT_EQ(field_reads(R"({"enum": ["a", "b"]})", "3"), "");
  const char* many = R"({"type": "array", "maxItems": 2, "items": {"enum": ["a", "b", "c"]}})";
  EXPECT_EQ(field_reads(many, "c, 1, a"), R"(["c","a"])");
  EXPECT_EQ(field_reads(many, "1,2,3"), "");
}

TEST(Field, ChecksFormats) {
  EXPECT_TRUE(has_format("2028-02-29", "date"));
  EXPECT_FALSE(has_format("2027-02-29", "date"));
  EXPECT_TRUE(has_format("2030-12-31T23:59:60.25+05:30", "date-time"));
  EXPECT_FALSE(has_format("2030-12-31T24:00:00Z", "date-time"));
  EXPECT_FALSE(has_format("2030-12-31T18:00:00", "date-time"));
  EXPECT_TRUE(has_format("urn:isbn:1", "uri"));
  for (const char* bad : {"", "example.com", ":x", "a:b c"}) EXPECT_FALSE(has_format(bad, "uri")) << bad;
  for (const char* bad : {"", "a@", "@b", "a@b@c"}) EXPECT_FALSE(has_format(bad, "email")) << bad;
}

TEST(Field, ReadsAnyLineAsJsonOrAsNothing) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces = {"2030-12-31", "T", "18:00", ":00", "Z",  "1",   "-",
                                           ".",          "e", ",",     " ",   "\"", "\xff"};
  size_t accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string line;
    for (size_t left = random() % 6; left > 0; --left) line += pieces[random() % pieces.size()];
    for (const char* schema : {"{}", R"({"format": "date-time"})", R"({"type": "number"})",
                               R"({"type": "array", "items": {"enum": ["e", "Z"]}})"}) {
      const std::string value = field_reads(schema, line);
      ASSERT_TRUE(value.empty() || json::is_valid(value)) << line;
      if (!value.empty()) ++accepted;
    }
  }
  EXPECT_GT(accepted, 1000U);
}

TEST(FormPrompter, LetsAnAnswerBeTakenBackOrEmptied) {
  const Transcript run = answer_form(R"({"properties": {"a": {"type": "string"}, "b": {"default": "x"}}})",
                                     {"typed", "", "", "e", "1", "!reset", "e", "9", "e", "2", "!empty", "send"});
  EXPECT_EQ(run.answer.action, ElicitationAnswer::Action::accept);
  EXPECT_EQ(run.answer.content, R"({"b":""})");
}

TEST(FormPrompter, SendsNothingUnlessToldTo) {
  const std::string schema = R"({"properties": {"a": {"type": "string"}}})";
  EXPECT_EQ(answer_form(schema, {"typed", "", ""}).answer.action, ElicitationAnswer::Action::cancel);
  const Transcript declined = answer_form(schema, {"typed", "d"});
  EXPECT_EQ(declined.answer.action, ElicitationAnswer::Action::decline);
  EXPECT_EQ(declined.answer.content, "{}");
}

TEST(FormPrompter, KeepsTheServersTextAsText) {
  const Transcript run = answer_form(R"({"properties": {"a": {"title": "\u001b[2J", "description": "\u001b[2J",
      "enum": ["\u001b[2J"], "default": "\u001b[2J"}}})",
                                     {""});
  EXPECT_THAT(run.shown, Not(HasSubstr("\x1b[2J")));
  EXPECT_THAT(run.shown, HasSubstr("\n  | Server bank asks\n"));
}

TEST(FormPrompter, RefusesANestedForm) {
  EXPECT_THROW(answer_form(R"({"properties": {"a": {"type": "object"}}})", {}), Error);
}

TEST(UrlNotice, NamesTheHostThatABrowserWouldVisit) {
  const auto host_line = [](std::string_view url) {
    const std::string notice = url_notice(url);
    const size_t start = notice.find("Host: ");
    return notice.substr(start, notice.find('\n', start) - start);
  };
  for (const char* url : {"https://bank.example@other.example/", "https://other.example\\@bank.example/",
                          "HTTPS:///Other.Example?@bank.example"}) {
    EXPECT_THAT(host_line(url), ::testing::AllOf(HasSubstr("other.example"), Not(HasSubstr("bank")))) << url;
  }
  EXPECT_THAT(url_notice("https://a.example/x@y"), Not(HasSubstr("Take care")));
  for (const char* url :
       {"http://a.example", "https://xn--a.example", "https://ä.example", "file:///a", "https://a.example/\n"}) {
    EXPECT_THAT(url_notice(url), HasSubstr("Take care")) << url;
  }
}

}  // namespace
}  // namespace tenon::cli
