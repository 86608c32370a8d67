#include "settings.hpp"

#include <gmock/gmock.h>

#include <set>
#include <tenon/optional.hpp>

#include "record.hpp"
#include "support/scratch.hpp"

namespace tenon::oauth {
namespace {

using testing::error_from;
using ::testing::HasSubstr;

Settings settings_from(const char* text) { return Settings::read(json::View(text)); }

TEST(OAuthSettings, NumbersAndTextsStandForEachOther) {
  const Settings settings = settings_from(R"({"client_id": 1234567890.1234567890, "callback_port": "8080",
      "callback_host": "LocalHost", "callback_path": "cb", "dpop": "False", "authorization_params": {"max_age": 0}})");
  EXPECT_EQ(settings.client_id, "1234567890.1234567890");
  EXPECT_EQ(settings.redirect_uri(settings.callback_port), "http://localhost:8080/cb");
  EXPECT_EQ(settings.dpop, false);
  EXPECT_EQ(settings.authorization_params, (Pairs{{"max_age", "0"}}));
}

TEST(OAuthSettings, ScopesAreAListOrAText) {
  EXPECT_EQ(settings_from(R"({"scopes": ["a", "b c", "a"]})").scopes.text(), "a b c");
  EXPECT_EQ(settings_from(R"({"scopes": "a, b c"})").scopes.text(), "a b c");
}

TEST(OAuthSettings, TheResourceCanBeReplacedOrLeftOut) {
  EXPECT_EQ(settings_from("{}").resource, std::nullopt);
  EXPECT_EQ(settings_from(R"({"resource": false})").resource, "");
  EXPECT_EQ(settings_from(R"({"resource": "api://x"})").resource, "api://x");
}

TEST(OAuthSettings, UnknownKeysAreReported) {
  EXPECT_THAT(settings_from(R"({"scheme": "oauth", "scope": "a", "audience": "b"})").unknown_keys,
              ::testing::ElementsAre("scope"));
}

TEST(OAuthSettings, ABadValueIsNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"grant": "password"})", "`auth.grant` must be one of authorization_code, device_code"},
      {R"({"callback_host": "0.0.0.0"})", "`auth.callback_host` must be a loopback host"},
      {R"({"callback_port": 65536})", "`auth.callback_port`"},
      {R"({"callback_path": "/a?b"})", "`auth.callback_path`"},
      {R"({"client_id": ["a"]})", "`auth.client_id` must be one value"},
      {R"({"issuer": "http://a.test"})", "`auth.issuer` must be an https URL"},
      {R"({"authorization_params": {"state": "x"}})", "`auth.authorization_params.state`"},
      {R"({"token_params": "a=b"})", "`auth.token_params` must be a map"},
      {R"({"client_secret": "s"})", "`auth.client_id` is needed"},
      {R"({"grant": "client_credentials", "client_id": "a"})", "`auth.client_secret` is needed"},
      {R"({"grant": "jwt_bearer"})", "`auth.assertion` is needed"},
      {R"({"assertion": "a", "assertion_file": "/b"})", "are both set"},
      {R"({"grant": "enterprise", "client_id": "a", "idp_id_token": "t"})", "`auth.idp_issuer` is needed"}};
  for (const auto& bad : cases)
    EXPECT_THAT(error_from([&] { settings_from(bad.first); }).message, HasSubstr(bad.second));
}

TEST(OAuthSettings, OnlyWhatShapesATokenChangesTheIdentity) {
  std::set<std::string> identities;
  for (const char* text :
       {"{}", R"({"client_id": "a"})", R"({"scopes": "a"})", R"({"audience": "a"})", R"({"resource": false})",
        R"({"grant": "jwt_bearer", "assertion": "a"})", R"({"grant": "jwt_bearer", "assertion": "b"})"}) {
    EXPECT_TRUE(identities.insert(settings_from(text).identity()).second) << text;
  }
  EXPECT_EQ(settings_from(R"({"implied": true, "callback_port": 1})").identity(), settings_from("{}").identity());
}

TEST(OAuthSettings, ASecretFileIsReadAnewEachTime) {
  const testing::Scratch scratch;
  const Secret secret{"", scratch.write("token", "\xEF\xBB\xBFone\r\n").string()};
  EXPECT_EQ(secret.read(), "one");
  scratch.write("token", "\n");
  EXPECT_THAT(error_from([&] { secret.read(); }).message, HasSubstr("is empty"));
  scratch.write("token", std::string(65536, 'x'));
  EXPECT_EQ(secret.read().size(), 65536U);
  scratch.write("token", std::string(65537, 'x'));
  EXPECT_THAT(error_from([&] { secret.read(); }).message, HasSubstr("longer than 64 KiB"));
  EXPECT_THAT(error_from([&] { Secret{"", secret.file + ".gone"}.read(); }).message, HasSubstr("cannot be read"));
}

TEST(OAuthRecord, ReadsBackWhatItWrote) {
  const Client client{{"https://a.test", "https://a.test/t", "", true}, "id", "none", true, "s", 5, "http://x", {}};
  const GrantParams params{client, "https://r.test", Scopes("a b"), "PEM\n"};
  const Record written{"digest", client, Grant{params, "access", "refresh", true, 1, 2}, std::nullopt};
  const Record read = Record::parse(written.text());
  EXPECT_EQ(read.text(), written.text());
  EXPECT_EQ(engaged(read.grant).refresh_token, "refresh");
  EXPECT_EQ(engaged(read.grant).params.dpop_key, "PEM\n");
  EXPECT_FALSE(read.pending);
}

TEST(OAuthRecord, ANewerFormatIsNotGuessedAt) {
  EXPECT_THAT(error_from([] { Record::parse(R"({"version": 2})"); }).message, HasSubstr("newer Tenon"));
  EXPECT_FALSE(Record::parse("").grant);
}

}  // namespace
}  // namespace tenon::oauth
