#include "www_authenticate.hpp"

#include <gmock/gmock.h>

#include <random>
#include <tenon/json.hpp>

#include "form.hpp"

namespace tenon::oauth {
namespace {

using ::testing::ElementsAre;

std::string drawn_text(std::mt19937& random, std::string_view alphabet, size_t min_length, size_t max_length) {
  std::string text(min_length + random() % (max_length - min_length + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

TEST(OAuthChallenge, TellsSchemesApartInOneHeader) {
  EXPECT_THAT(parse_challenges(R"(Basic realm="a, Bearer b", Negotiate, Bearer error = invalid_token,scope="x \"y\"")"),
              ElementsAre(SchemeChallenge{"Basic", {{"realm", "a, Bearer b"}}}, SchemeChallenge{"Negotiate", {}},
                          SchemeChallenge{"Bearer", {{"error", "invalid_token"}, {"scope", "x \"y\""}}}));
}

TEST(OAuthChallenge, HeedsOnlyBearerAndDpopInAnyLetterCase) {
  const BearerChallenge bearer =
      BearerChallenge::of({{"WWW-Authenticate", R"(Basic scope="other")"},
                           {"www-authenticate", R"(Negotiate YWJj==, bearer SCOPE="read  write read")"},
                           {"WWW-Authenticate", R"(dpop error="use_dpop_nonce")"},
                           {"dpop-nonce", "n1"}});
  EXPECT_EQ(bearer.scopes.text(), "read write");
  EXPECT_EQ(bearer.error, "use_dpop_nonce");
  EXPECT_EQ(bearer.dpop_nonce, "n1");
  EXPECT_TRUE(bearer.offers_dpop);
}

TEST(OAuthChallenge, TakesAnUnquotedUrlAndMissingCommas) {
  const BearerChallenge bearer =
      BearerChallenge::of({{"WWW-Authenticate", R"(Bearer realm="r" resource_metadata=https://a.test/m?x=1 scope=s)"}});
  EXPECT_EQ(bearer.resource_metadata, "https://a.test/m?x=1");
  EXPECT_EQ(bearer.scopes.text(), "s");
  EXPECT_FALSE(bearer.offers_dpop);
}

TEST(OAuthChallenge, DoesNotFindAParameterInsideAnother) {
  const BearerChallenge bearer =
      BearerChallenge::of({{"WWW-Authenticate", R"(Bearer error_description="no scope=\"admin\"", my_scope=x)"}});
  EXPECT_TRUE(bearer.scopes.empty());
  EXPECT_EQ(bearer.error, "");
}

TEST(OAuthChallenge, ReadsBackWhateverIsWrittenByTheGrammar) {
  std::mt19937 random(9110);
  const auto token = [&] { return drawn_text(random, "abcXYZ019_-.!", 1, 8); };
  const auto blanks = [&] { return drawn_text(random, " \t", 0, 2); };
  for (int round = 0; round < 3000; ++round) {
    std::vector<SchemeChallenge> challenges(1 + random() % 3);
    std::string header;
    for (SchemeChallenge& challenge : challenges) {
      challenge.scheme = token();
      header += challenge.scheme + ' ';
      challenge.parameters.resize(random() % 4);
      for (auto& [name, value] : challenge.parameters) {
        const bool quoted = random() % 2 == 0;
        name = token();
        value = quoted ? drawn_text(random, "ab ,=\"\\", 0, 10) : token();
        header += name + blanks() + '=' + blanks() + (quoted ? json::encode(value) : value) + blanks() + ',' + blanks();
      }
      header += ',';
    }
    ASSERT_EQ(parse_challenges(header), challenges) << header;
  }
}

TEST(OAuthChallenge, InventsNoTextFromNoise) {
  std::mt19937 random(6750);
  for (int round = 0; round < 20000; ++round) {
    const std::string header = drawn_text(random, "ab \t,=\"\\", 0, 24);
    size_t bytes = 0;
    for (const SchemeChallenge& challenge : parse_challenges(header)) {
      ASSERT_NE(challenge.scheme, "") << header;
      bytes += challenge.scheme.size();
      for (const auto& [name, value] : challenge.parameters) bytes += name.size() + value.size();
    }
    ASSERT_LE(bytes, header.size()) << header;
  }
}

TEST(OAuthForm, AnyBytesSurviveAQuery) {
  std::mt19937 random(3986);
  std::string all_bytes;
  for (int byte = 0; byte < 256; ++byte) all_bytes += static_cast<char>(byte);
  for (int round = 0; round < 2000; ++round) {
    const std::string value = drawn_text(random, all_bytes, 1, 20);
    const Form read = Form::of_query(Form{{"a", value}, {"b", "2"}}.appended_to("https://a.test/?c=3"));
    ASSERT_EQ(read.get("a"), value);
    ASSERT_EQ(read.get("b") + read.get("c"), "23");
  }
}

TEST(OAuthForm, AnEmptyValueRemovesAParameter) {
  EXPECT_EQ((Form{{"prompt", "consent"}, {"scope", "a b"}}.set("prompt", "").encoded()), "scope=a%20b");
}

TEST(OAuthForm, ReadsACallbackAsBrowsersGiveIt) {
  const Form answer = Form::of_query("/callback?error=no+way&bad=%zz&&flag&state=1&state=2#_=_");
  EXPECT_EQ(answer.get("error"), "no way");
  EXPECT_EQ(answer.get("bad"), "%zz");
  EXPECT_EQ(answer.get("state"), "1");
  EXPECT_FALSE(answer.has("_"));
}

}  // namespace
}  // namespace tenon::oauth
