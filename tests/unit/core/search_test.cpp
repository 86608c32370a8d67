#include "catalog/search.hpp"

#include <gmock/gmock.h>

#include <random>

#include "catalog/tokenizer.hpp"

namespace tenon::catalog {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> terms_in(std::string_view text) { return Tokenizer().terms_of(text); }

Tool described_tool(const std::string& server, const std::string& name, const std::string& description) {
  return {{{}, server}, name, server + "__" + name, json::Object().add("description", description).take()};
}

std::vector<std::string> ranked_ids(std::initializer_list<const SearchIndex*> indexes, std::string_view query,
                                    size_t limit = 10) {
  std::vector<std::string> ids;
  for (const Tool* tool : SearchIndex::search(indexes, query, limit)) ids.push_back(tool->id());
  return ids;
}

TEST(SearchTerms, AreStemsWithoutCaseOrAccents) {
  EXPECT_THAT(terms_in("Creating créated ＣＲＥＡＴＥ"), ElementsAre("creat", "creat", "creat"));
  EXPECT_THAT(terms_in("Привет, МИР"), ElementsAre("привет", "мир"));
}

TEST(SearchTerms, SplitIdentifiersAndKeepTheWhole) {
  EXPECT_THAT(terms_in("read_text-file.v"), ElementsAre("read", "text", "file", "v"));
  EXPECT_THAT(terms_in("GitHub"), ElementsAre("git", "hub", "github"));
  EXPECT_THAT(terms_in("HTTPLog URLs utf8"), ElementsAre("http", "log", "httplog", "url", "utf", "8", "utf8"));
}

TEST(SearchTerms, PairTheCharactersOfScriptsWithoutSpaces) {
  EXPECT_THAT(terms_in("查天气api"), ElementsAre("查", "查天", "天", "天气", "气", "api"));
  EXPECT_THAT(terms_in("ﾒｰﾙ"), ElementsAre("メ", "メー", "ー", "ール", "ル"));
  EXPECT_THAT(terms_in("날씨"), ElementsAre("날", "날씨", "씨"));
}

TEST(Search, PutsANameBeforeADescriptionAndARareWordBeforeACommonOne) {
  const std::vector<Tool> mail{described_tool("a", "archive", "send old mail away"),
                               described_tool("a", "send", "mail")};
  const std::vector<Tool> more{described_tool("b", "x", "mail"), described_tool("b", "y", "parcel")};
  const SearchIndex first(mail, {});
  const SearchIndex second(more, {});
  EXPECT_THAT(ranked_ids({&first, &second}, "sending"), ElementsAre("a:send", "a:archive"));
  EXPECT_THAT(ranked_ids({&first, &second}, "the mail or a parcel", 1), ElementsAre("b:y"));
  EXPECT_THAT(ranked_ids({&first, &second}, "mail", 0), ElementsAre());
}

TEST(Search, PutsAnExactNameFirst) {
  const std::vector<Tool> tools{described_tool("a", "get_get", "get get get"), described_tool("a", "get", "")};
  const SearchIndex index(tools, {});
  EXPECT_THAT(ranked_ids({&index}, "gets"), ElementsAre("a:get_get", "a:get"));
  EXPECT_THAT(ranked_ids({&index}, "get"), ElementsAre("a:get", "a:get_get"));
}

TEST(Search, TakesAnyBytesAndFindsAToolByItsOwnText) {
  const auto pieces = std::to_array<std::string_view>(
      {"a", "B", "7", "_", " ", "\"", "*", "天", "ﷺ", "é", "\xCC\x81", "\xFF", "\xE5", "\x1B[", {"\0", 1}, "ß", "İ"});
  std::mt19937 random(8);  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded, so that a failure repeats
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (size_t left = random() % 12; left > 0; --left) text += pieces.at(random() % pieces.size());
    const std::vector<Tool> tools{described_tool("", "-", "")};
    const SearchIndex index(tools, text);
    EXPECT_EQ(ranked_ids({&index}, text).size(), terms_in(text).empty() ? 0U : 1U) << text;
  }
}

}  // namespace
}  // namespace tenon::catalog
