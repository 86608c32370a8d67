#include <gmock/gmock.h>
#include <rapidjson/document.h>

#include <random>
#include <tenon/json.hpp>

#include "support/scratch.hpp"

namespace tenon::json {
namespace {

using ::testing::ElementsAre;
using testing::error_from;
using ::testing::HasSubstr;

TEST(JsonView, KeepsValuesExactlyAsWritten) {
  const View view(R"( {"n": 9007199254740993, "f": 1.10, "deep": {"a": [1, "]\"", {}]}} )");
  EXPECT_EQ(view["n"].raw(), "9007199254740993");
  EXPECT_EQ(view["n"].integer(), 9007199254740993);
  EXPECT_EQ(view["f"].raw(), "1.10");
  EXPECT_EQ(view["f"].integer(), std::nullopt);
  EXPECT_EQ(view["deep"]["a"].raw(), R"([1, "]\"", {}])");
  EXPECT_THAT(view["deep"]["a"].texts(), ElementsAre("]\""));
}

TEST(JsonView, LookupsChainThroughMissingValues) {
  const View view(R"({"a": null, "b": 1})");
  EXPECT_TRUE(view["a"].exists());
  EXPECT_FALSE(view["a"]);
  EXPECT_FALSE(view["b"]["c"]["d"].exists());
  EXPECT_EQ(view["b"].text("none"), "none");
}

TEST(JsonView, TheLastDuplicateCountsHoweverItIsSpelled) {
  EXPECT_EQ(View(R"({"name": "a", "n\u0061me": "b"})")["name"].text(), "b");
}

TEST(JsonSyntax, HalfASurrogatePairDoesNotCostTheMessage) {
  const std::string text = R"({"cut": "ok \ud83d", "whole": "\ud83d\ude00"})";
  EXPECT_TRUE(is_valid(text));
  EXPECT_EQ(View(text)["cut"].text(), "ok \uFFFD");
  EXPECT_EQ(View(text)["whole"].text(), "\U0001F600");
}

TEST(JsonSyntax, RefusesWhatFollowsANul) { EXPECT_FALSE(is_valid(std::string_view("{}\0junk", 7))); }

TEST(JsonSyntax, ANumberOfAnySizeIsValid) {
  EXPECT_TRUE(is_valid("[1e400, -2.5E+999, " + std::string(400, '7') + ".5]"));
  EXPECT_FALSE(is_valid("[1e400, 01]"));
}

TEST(JsonSyntax, DepthIsLimited) {
  EXPECT_TRUE(is_valid(std::string(256, '[') + std::string(256, ']')));
  EXPECT_FALSE(is_valid(std::string(257, '[') + std::string(257, ']')));
  const Error error = error_from([] { check(std::string(1'000'000, '[')); });
  EXPECT_EQ(error.status, Status::too_large);
  EXPECT_THAT(error.message, HasSubstr("limits.max_json_depth"));
}

TEST(JsonBuilder, ComposesEveryKindOfValue) {
  const std::string text = Object()
                               .add("s", "a\"\n")
                               .add("b", true)
                               .add("i", -3)
                               .add("d", 0.5)
                               .add("missing", View())
                               .add("list", std::vector<std::string>{"x", "y"})
                               .add("array", Array().add(nullptr).add(Object()))
                               .add_members(View(R"({"keep": 1e2, "drop": 2})"), {"drop"})
                               .take();
  EXPECT_EQ(text, R"({"s":"a\"\n","b":true,"i":-3,"d":0.5,"list":["x","y"],"array":[null,{}],"keep":1e2})");
}

std::string random_json(std::mt19937& random, int depth) {
  const auto text = [&] {
    std::string chars;
    for (auto count = random() % 6; count > 0; --count)
      chars += std::string_view("a\\\"{}[],: \n\0", 12)[random() % 12];
    return chars;
  };
  switch (random() % (depth > 0 ? 5 : 3)) {
    case 0: return quote(text());
    case 1: return std::to_string(random());
    case 2: return "null";
    case 3: {
      std::string array = "[ ";
      for (auto count = random() % 4; count > 0; --count)
        array += random_json(random, depth - 1) + (count > 1 ? " ,\n" : "");
      return array + "]";
    }
    default: {
      Object object;
      for (auto count = random() % 4; count > 0; --count) {
        const std::string value = random_json(random, depth - 1);
        object.add(text(), View(value));
      }
      return object.take();
    }
  }
}

void expect_same(View view, const rapidjson::Value& value) {
  if (value.IsString()) {
    EXPECT_EQ(view.text(), std::string(value.GetString(), value.GetStringLength()));
  } else if (value.IsArray()) {
    const auto items = view.items();
    ASSERT_EQ(items.size(), value.Size());
    for (unsigned i = 0; i < value.Size(); ++i) expect_same(items[i], value[i]);
  } else if (value.IsObject()) {
    ASSERT_EQ(view.members().size(), value.MemberCount());
    auto member = value.MemberBegin();
    view.each_member([&](View key, View inner) {
      expect_same(key, member->name);
      expect_same(inner, member++->value);
    });
  } else {
    EXPECT_EQ(view.raw(), value.IsNull() ? "null" : std::to_string(value.GetUint64()));
  }
}

TEST(JsonProperty, AViewAgreesWithAFullParse) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random_json(random, 4);
    SCOPED_TRACE(text);
    rapidjson::Document document;
    ASSERT_FALSE(document.Parse(text.c_str()).HasParseError());
    EXPECT_TRUE(is_valid(text));
    expect_same(View(text), document);
  }
}

TEST(JsonProperty, TheQuickReaderAgreesWithRapidJson) {
  constexpr std::string_view damage = "\"\\{}[],: 0-.eu\x01";
  std::mt19937 random(3);
  for (int round = 0; round < 5000; ++round) {
    std::string text = random_json(random, 4);
    if (round % 4 != 0) text[random() % text.size()] = damage[random() % damage.size()];
    const size_t depth = random() % 8;
    EXPECT_EQ(detail::QuickReader(text).accepts(depth), !detail::parse(text, depth).IsError()) << text;
  }
}

TEST(JsonView, FindsTheEndOfAStringWhereverItsEscapesAre) {
  for (size_t length = 0; length < 80; ++length) {
    for (const char* ending : {"", "\\", "\"", "\\\"]", "\x1f"}) {
      const std::string text = std::string(length, 'x') + ending;
      const std::string array = Array().add(Array().add(text)).add(text).take();
      ASSERT_TRUE(is_valid(array)) << array;
      EXPECT_THAT(View(array).texts(), ElementsAre(text));
    }
  }
  EXPECT_EQ(unquote(R"("\u0041\u00e9\u4E2D\ud83d\ude00\/")"), "A\u00e9\u4e2d\U0001F600/");
}

TEST(JsonView, PicksTheLastOfEachMember) {
  const auto [a, b, c] = View(R"({"b": 1, "a": 2, "\u0062": [3], "cc": 4})").pick("a", "b", "c");
  EXPECT_EQ(a.raw(), "2");
  EXPECT_EQ(b.raw(), "[3]");
  EXPECT_FALSE(c.exists());
}

TEST(JsonBuilder, DoesNotDoubleItsMemoryForWhatFollowsALongValue) {
  const std::string value = quote(std::string(100000, 'x'));
  EXPECT_LT(Object().add("long", View(value)).add("next", 1).take().capacity(), 110000U);
}

TEST(JsonProperty, AViewOfDamagedTextStaysInsideIt) {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    std::string text = random_json(random, 4);
    text[random() % text.size()] = "\"\\{}[]"[random() % 6];
    text.resize(1 + random() % text.size());
    for (const View part : View(text).items()) EXPECT_THAT(text, HasSubstr(std::string(part.raw())));
    for (const Member& part : View(text).members()) EXPECT_THAT(text, HasSubstr(std::string(part.value.raw())));
  }
}

}  // namespace
}  // namespace tenon::json
