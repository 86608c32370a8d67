#include "plugin/foreign.hpp"
#include "plugin/library.hpp"
#include "plugin/manifest.hpp"
#include "support/host_fixture.hpp"

namespace tenon::plugin {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using testing::error_from;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

class ThirdPartyPlugin : public testing::HostFixture {
 protected:
  ThirdPartyPlugin() {
    std::filesystem::create_directory(home / "mine");
    std::filesystem::copy(TENON_SAMPLE_PLUGIN, home / "mine/sample", std::filesystem::copy_options::recursive);
  }

  Host& start_with(const std::string& enabled) {
    return start("plugin_dirs: [~/mine]\nplugins: {sample: {enabled: " + enabled + ", config: {greeting: hi, marker: " +
                 (home / "marker").string() + "}}}\nservers: {g: {source: sample, audience: you}}");
  }

  bool was_loaded() const { return std::filesystem::exists(home / "marker"); }
};

TEST_F(ThirdPartyPlugin, IsListedButNotLoadedUntilEnabled) {
  EXPECT_THAT(start_with("false").plugins(),
              Contains(AllOf(Field(&PluginEntry::name, "sample"), Field(&PluginEntry::state, "disabled"))));
  EXPECT_THAT(error_from([&] { host->call("sample:g:greet"); }).hint, HasSubstr("sample: true"));
  EXPECT_FALSE(was_loaded());
}

TEST_F(ThirdPartyPlugin, IsNotLoadedUntilTrusted) {
  options.handlers.trust = nullptr;
  const Error error = error_from([&] { start_with("true").call("sample:g:greet"); });
  EXPECT_EQ(error.status, Status::untrusted);
  EXPECT_THAT(error.detail, HasSubstr("Plugin 'sample'"));
  EXPECT_FALSE(was_loaded());
}

TEST_F(ThirdPartyPlugin, GetsItsConfigAndServesCalls) {
  int steps = 0;
  EXPECT_EQ(start_with("true").call("sample:g:greet", "{}", {.progress = [&](const Progress&) { ++steps; }}).text(),
            "hi you");
  EXPECT_EQ(steps, 1);
  EXPECT_TRUE(was_loaded());
  EXPECT_THAT(host->config_warnings(), IsEmpty());
  EXPECT_EQ(error_from([&] { host->call("sample:g:throw"); }).message, "thrown on request");
}

TEST_F(ThirdPartyPlugin, AnyNewFileInItsFolderNeedsANewScreen) {
  start_with("true").call("sample:g:greet");
  EXPECT_THAT(start_with("true").pending_screens(), IsEmpty());
  home.write("mine/sample/data/extra.txt", "new");
  EXPECT_THAT(host->pending_screens(), ElementsAre(Field(&TrustScreen::trust, Trust::changed)));
}

TEST_F(ThirdPartyPlugin, ALinkIntoGitsFolderCannotHideItsLibrary) {
  home.write("mine/sample/.git/HEAD", "");
  std::filesystem::rename(home / "mine/sample/dev.tenon", home / "mine/sample/.git/hidden");
  std::filesystem::create_directory_symlink(".git/hidden", home / "mine/sample/dev.tenon");
  const TrustScreen before = start_with("true").pending_screens().at(0);
  EXPECT_FALSE(before.storable);
  std::ofstream(read_manifest(home / "mine/sample").library, std::ios::app) << "more";
  EXPECT_NE(host->pending_screens().at(0).fingerprint, before.fingerprint);
}

TEST_F(ThirdPartyPlugin, IsNotEnabledByAProjectThatRestrictsItsServers) {
  home.write("tenon.yaml", "plugins: {sample: {servers: {a: {enabled: false}}}}");
  EXPECT_EQ(start("plugin_dirs: [~/mine]").inspect_plugin("mine/sample").state, "disabled");
}

TEST(AuthProviderAbi, CredentialsAndChallengesCrossIt) {
  const tenon_plugin& entry = load_library(read_manifest(TENON_SAMPLE_PLUGIN).library);
  const CallScope call;
  const tenon_host host{sizeof(tenon_host)};
  const tenon_endpoint endpoint{sizeof(tenon_endpoint)};
  void* instance = nullptr;
  ASSERT_EQ(entry.create(&host, bridge::to_abi("{}"), &instance, call.call().abi()), TENON_OK);
  {
    const auto auth = AuthKind(entry.get(instance, TENON_AUTH_ID, "counting"))
                          .open(json::View(R"({"prefix":"t"})"), Endpoint(&endpoint), call);
    EXPECT_TRUE(auth->challenge({auth->authorize("GET", "", call).generation, 401}, call));
    EXPECT_THAT(auth->authorize("GET", "", call).headers, ElementsAre(Pair("Authorization", "Bearer t2")));
    EXPECT_FALSE(auth->challenge({2, 403}, call));
    EXPECT_EQ(error_from([&] { auth->login({}, call); }).status, Status::unsupported);
  }
  entry.destroy(instance);
}

TEST(PluginTables, ARequiredSlotPastTheTablesSizeIsMissing) {
  tenon_transport table{offsetof(tenon_transport, close)};
  table.open = [](auto...) { return tenon_status{}; };
  table.send = [](auto...) { return tenon_status{}; };
  table.close = table.destroy = [](void*) {};
  EXPECT_THAT(error_from([&] { TransportKind{&table}; }).message, HasSubstr("close"));
}

TEST(PluginManifest, NamesALibraryForEachPlatform) {
  const testing::Scratch folder;
  folder.write("plugin.json",
               R"({"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "two",
    "extensions": {"dev.tenon": {"abi": 1, "provides": ["transport:two"],
      "library": {"linux-x86_64": "./dev.tenon/two.so", "windows-x86_64": "./dev.tenon/two.dll", "odd": "./dev.tenon/../../x.so"}}}})");
  EXPECT_EQ(read_manifest(folder.root(), "linux-x86_64").library, folder / "dev.tenon/two.so");
  EXPECT_EQ(read_manifest(folder.root(), "windows-x86_64").library, folder / "dev.tenon/two.dll");
  EXPECT_THAT(read_manifest(folder.root(), "odd").problem, HasSubstr("must lie under ./dev.tenon/"));
  EXPECT_THAT(read_manifest(folder.root(), "other").problem, HasSubstr("no entry for other"));
}

}  // namespace
}  // namespace tenon::plugin
