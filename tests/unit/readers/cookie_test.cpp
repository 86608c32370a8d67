#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <random>
#include <string>
#include <tenon/optional.hpp>
#include <tenon/sdk/cookie_jar.hpp>

namespace tenon::sdk {
namespace {

constexpr Cookie::Time start_of_2030{std::chrono::seconds(1'893'456'000)};

std::optional<Cookie> cookie_from(std::string_view header, std::string_view url = "https://a.test/api/mcp") {
  return Cookie::parse(header, Url::parse(url), start_of_2030);
}

TEST(Cookies, ExpireByTheirAgeOrElseTheirDate) {
  const auto lifetime = [](const std::string& attributes) {
    return (cookie_from("a=1; " + attributes).value().expiry.value() - start_of_2030).count();
  };
  EXPECT_EQ(lifetime("Expires=Tue, 01 Jan 2030 00:01:05 GMT"), 65);
  EXPECT_EQ(lifetime("expires=Tuesday, 01-Jan-30 01:00:00 GMT"), 3600);
  EXPECT_EQ(lifetime("Max-Age=-1; Expires=Tue, 01 Jan 2030 00:01:05 GMT"), -1);
  EXPECT_FALSE(engaged(cookie_from("a=1; Expires=soon; Max-Age=long")).expiry);
}

TEST(Cookies, StayWithTheirOriginAndPath) {
  const Cookie cookie = cookie_from("a=1; Domain=test").value();
  EXPECT_TRUE(cookie.is_for(Url::parse("https://a.test/api/messages?x=1")));
  for (const char* url : {"https://b.test/api", "https://b.a.test/api", "http://a.test/api", "https://a.test:8443/api",
                          "https://a.test/apis", "https://a.test/"}) {
    EXPECT_FALSE(cookie.is_for(Url::parse(url))) << url;
  }
  EXPECT_FALSE(cookie_from("a=1; Secure", "http://a.test/"));
}

TEST(Cookies, AnyThatIsKeptFitsInAHeaderAsOnePair) {
  constexpr std::array pieces{"a", "a", "=", "=", ";", " ", "\r\n", "\"", "; Path=", "/", "; Expires=", "1", ",", "-"};
  std::mt19937 random(13);
  size_t kept = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string header;
    for (auto count = random() % 10; count > 0; --count) header += pieces.at(random() % pieces.size());
    const std::optional<Cookie> cookie = cookie_from(header);
    if (!cookie) continue;
    ++kept;
    const std::string pair = cookie->name + '=' + cookie->value;
    EXPECT_TRUE(is_header_value(pair) && pair.find(';') == std::string::npos && !cookie->name.empty()) << header;
    EXPECT_TRUE(cookie->path.starts_with('/')) << header;
  }
  EXPECT_GT(kept, 100U);
}

}  // namespace
}  // namespace tenon::sdk
