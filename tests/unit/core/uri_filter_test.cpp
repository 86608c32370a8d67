#include "guard/uri_filter.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>

namespace tenon::guard {
namespace {

TEST(UriFilter, ADenialHoldsForEverySpelling) {
  const config::Filter filter{.deny = {"file:///srv/private/*", "*.key"}};
  for (const char* uri : {"file:///srv/private/a",
                          "FILE:///srv/private/a",
                          "file://localhost/srv/private/a",
                          "file:/srv/private/a",
                          "file:///srv//private/a",
                          "file:///srv/./private/a",
                          "file:///srv/docs/../private/a",
                          "file:///srv/%70rivate/a",
                          "file:///srv/docs/%2e%2e/private/a",
                          "file:///srv\\private\\a",
                          "file:///srv/PRIVATE/a",
                          " file:///srv/private/a",
                          "file:///srv/pri\tvate/a",
                          "file:///a.key",
                          "file:///a.key?x",
                          "file:///a.key#x",
                          "file:///a.key/",
                          "file:///a.key/.",
                          "file:///a.key%00.md",
                          "file:///a.key "})
    EXPECT_FALSE(passes_uri_filter(filter, uri)) << uri;
  for (const char* uri : {"file:///srv/docs/a.md", "file:///srv/privateer", "db://keys", "file:///srv/a..b"})
    EXPECT_TRUE(passes_uri_filter(filter, uri)) << uri;
}

TEST(UriFilter, ADenialHoldsForWhatAUrlParserTakesAsTheSame) {
  const config::Filter filter{.deny = {"note://host/a/key", "https://host/*", "http://\\[::1]:8080/*"}};
  for (const char* uri :
       {"note://@host/a/key", "note://host:/a/key", "note://host/a//../key", "note://host/a/x%2Fy/../key",
        "https://host:443/a", "https://host:0443/a", "https:host/a", "https:///host/a", "https://u:%2F@host/a",
        "https://host./a", "https://host", "http://[::1]:08080/a"})
    EXPECT_FALSE(passes_uri_filter(filter, uri)) << uri;
  for (const char* uri : {"note://host/a/other", "https://host:8443/a", "https://host@other/a", "http://[::1]/a",
                          "https:", "note://", " "})
    EXPECT_TRUE(passes_uri_filter(filter, uri)) << uri;
}

TEST(UriFilter, AnAllowanceCannotBeLeft) {
  const config::Filter filter{.allow = {{"file:///srv/my docs/*", "file:///*.md", "db://t?name=*"}}};
  for (const char* uri : {"file:///srv/my%20docs/a", "file:///srv/my docs/a..b", "file:///a.md?raw", "db://t?name=x"})
    EXPECT_TRUE(passes_uri_filter(filter, uri)) << uri;
  for (const char* uri : {"file:///srv/my docs/../a", "file:///srv/my docs/%2E%2E%2Fa", "file:///srv/my docs/..\\a",
                          "file:///srv/my docs/..?x", "file:///etc/passwd#.md", "file:///etc/passwd?.md", ""})
    EXPECT_FALSE(passes_uri_filter(filter, uri)) << uri;
}

TEST(UriFilter, ATemplatePassesIfItMayLeadToWhatDoes) {
  const config::Filter filter{.allow = {{"file:///srv/*"}}, .deny = {"*.key"}};
  EXPECT_TRUE(may_pass_uri_filter(filter, "file:///{+path}"));
  EXPECT_TRUE(may_pass_uri_filter(filter, "file:///srv/docs/{name}"));
  EXPECT_FALSE(may_pass_uri_filter(filter, "file:///etc/{name}"));
  EXPECT_FALSE(may_pass_uri_filter(filter, "file:///srv/{name}.key"));
}

TEST(UriFilterProperty, NoRespellingOfADeniedPathPasses) {
  const config::Filter filter{.deny = {"file:///srv/private/key"}};
  constexpr std::array separators{"/", "//", "/./", "\\", "%2F", "/%2e/"};
  constexpr std::array origins{"file://", "File://localhost", "file:"};
  constexpr std::array endings{"", "/", "?a=b", "#top", " "};
  std::mt19937 random(15);
  for (int round = 0; round < 2000; ++round) {
    std::string uri = std::string(origins.at(random() % origins.size())) + "/";
    for (const char c : std::string("srv/private/key")) {
      if (c == '/') {
        uri += separators.at(random() % separators.size());
      } else {
        uri += random() % 4 == 0 ? fmt::format("%{:02x}", static_cast<int>(c)) : std::string(1, c);
      }
    }
    uri += endings.at(random() % endings.size());
    ASSERT_FALSE(passes_uri_filter(filter, uri)) << uri;
    ASSERT_TRUE(passes_uri_filter({.deny = {"file:///srv/private/other"}}, uri)) << uri;
  }
}

}  // namespace
}  // namespace tenon::guard
