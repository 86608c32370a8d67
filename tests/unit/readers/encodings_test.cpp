#include <gtest/gtest.h>

#include <map>
#include <random>
#include <tenon/base64.hpp>
#include <tenon/percent_encoding.hpp>

namespace tenon {
namespace {

TEST(Base64, HasTheValuesOfRfc4648) {
  const std::map<std::string, std::string> vectors{{"", ""},
                                                   {"f", "Zg=="},
                                                   {"fo", "Zm8="},
                                                   {"foo", "Zm9v"},
                                                   {"foob", "Zm9vYg=="},
                                                   {"fooba", "Zm9vYmE="},
                                                   {"foobar", "Zm9vYmFy"}};
  for (const auto& [bytes, text] : vectors) {
    EXPECT_EQ(to_base64(bytes), text);
    EXPECT_EQ(from_base64(text), bytes);
  }
}

TEST(Base64, RefusesEveryOtherSpelling) {
  for (const char* text : {"Zg", "Zg=", "Zh==", "Zm9=", "Z===", "====", "Zg==Zg==", "Zm9\n", "-_-_", "Zm9\xff"})
    EXPECT_EQ(from_base64(text), std::nullopt) << text;
}

TEST(Base64, ReadsBackAnyBytes) {
  std::mt19937 random(1);
  for (std::string bytes; bytes.size() < 600; bytes += static_cast<char>(random()))
    ASSERT_EQ(from_base64(to_base64(bytes)), bytes);
}

TEST(PercentEncoding, DecodesOnceAndKeepsWhatIsNoEscape) {
  EXPECT_EQ(percent_decoded("a%20b%2f%2541+"), "a b/%41+");
  EXPECT_FALSE(has_stray_percent("a%20b%2f%2541+"));
  for (const char* text : {"%", "%4", "%4g", "%-1", "%+1", "100% sure"}) {
    EXPECT_EQ(percent_decoded(text), text);
    EXPECT_TRUE(has_stray_percent(text)) << text;
  }
}

}  // namespace
}  // namespace tenon
