#include <gtest/gtest.h>

#include <random>
#include <tenon/url.hpp>

#include "support/scratch.hpp"

namespace tenon::testing {
namespace {

TEST(Url, KeepsItsTargetAndHidesSecretsInMessages) {
  const Url url = Url::parse("HTTPS://me:p@ss@Example.TEST:443/a%2Fb/../é x?key=1#top");
  EXPECT_EQ(url.userinfo, "me:p@ss");
  EXPECT_EQ(url.text(), "https://example.test/a%2Fb/../%C3%A9%20x?key=1");
  EXPECT_EQ(url.display(), "https://example.test/a%2Fb/../%C3%A9%20x");
  EXPECT_EQ(Url::parse("http://[::1]:8080?q").text(), "http://[::1]:8080/?q");
}

TEST(Url, RefusesWhatIsNotOne) {
  for (const char* text : {"", "a.test/x", "http:/a", "http://", "http://a:0", "http://a:65536", "http://a:8x",
                           "http://[::1", "http://[::1]x", "http://a b", "http://a/\r\n", "http://a\\@b"}) {
    EXPECT_EQ(error_from([&] { Url::parse(text); }).status, Status::invalid) << text;
  }
}

TEST(Url, ComparesOriginsAndKnowsLoopback) {
  const Url url = Url::parse("https://a.test/x");
  EXPECT_TRUE(url.same_origin(Url::parse("wss://me@A.test:443/y")));
  for (const char* other : {"http://a.test:443", "https://a.test:444", "https://a.test@b.test", "https://b.a.test"}) {
    EXPECT_FALSE(url.same_origin(Url::parse(other))) << other;
  }
  EXPECT_TRUE(Url::parse("http://app.localhost").is_loopback());
  EXPECT_FALSE(Url::parse("http://127.0.0.1.test").is_loopback());
  EXPECT_FALSE(Url::parse("http://127.999.0.1").is_loopback());
  EXPECT_FALSE(Url::parse("http://localhost.test").is_loopback());
}

TEST(Url, ResolvesReferences) {
  const Url base = Url::parse("http://h/b/c/d?q");
  const std::pair<const char*, const char*> cases[] = {
      {"", "http://h/b/c/d?q"},     {"#f", "http://h/b/c/d?q"},
      {"?y", "http://h/b/c/d?y"},   {"g/", "http://h/b/c/g/"},
      {"/g", "http://h/g"},         {"//o:1", "http://o:1/"},
      {".", "http://h/b/c/"},       {"..", "http://h/b/"},
      {"../../../g", "http://h/g"}, {"g?/../x", "http://h/b/c/g?/../x"},
      {"..g", "http://h/b/c/..g"},  {"https://o/a/./b", "https://o/a/b"}};
  for (const auto& [reference, expected] : cases) EXPECT_EQ(base.resolve(reference).text(), expected) << reference;
}

TEST(Url, WhateverResolvesReadsBackTheSameAndOnlyAnAuthorityChangesTheOrigin) {
  const std::vector<std::string> parts{"/", "/", ".", "..", "a", "1", ":", "@", "?", "#", "[", "]", " ", "\\", "http:"};
  const Url base = Url::parse("http://h:8/b/c?q");
  std::mt19937 random(4);
  int resolved = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string reference;
    while (random() % 7 != 0) reference += parts[random() % parts.size()];
    Url url;
    try {
      url = base.resolve(reference);
    } catch (const Error&) {
      continue;
    }
    ++resolved;
    url.userinfo.clear();
    ASSERT_EQ(Url::parse(url.text()), url) << reference;
    ASSERT_EQ(url.target.find_first_of(" #"), std::string::npos) << reference;
    ASSERT_TRUE(url.same_origin(base) || reference.find("//") != std::string::npos) << reference;
  }
  EXPECT_GT(resolved, 10000);
}

}  // namespace
}  // namespace tenon::testing
