// Table tests of pure functions: the era probe, wire names, secrets, back-off and call scopes.
#include <gmock/gmock.h>

#include <random>
#include <set>
#include <tenon/mcp/json_rpc.hpp>
#include <thread>

#include "base/secrets.hpp"
#include "base/strings.hpp"
#include "host/servers/instance.hpp"
#include "mcp/negotiation.hpp"
#include "naming/wire_names.hpp"

namespace tenon {
namespace {

using mcp::ProbeOutcome;
using namespace std::chrono_literals;

Error answered(const char* error_object, int http = 0) { return mcp::remote_error(json::View(error_object), http); }
Error refused(int http) { return Error(Status::rejected, "").with_detail("", http); }

TEST(EraProbe, JudgesEachFailure) {
  const TransportTraits pipe;
  const TransportTraits http{.per_request_stream = true};
  const std::vector<std::tuple<Error, TransportTraits, ProbeOutcome>> table{
      {answered(R"({"code":-32601})"), pipe, ProbeOutcome::handshake},
      {answered(R"({"code":-32602})"), pipe, ProbeOutcome::handshake},
      {answered(R"({"code":-32000})", 400), http, ProbeOutcome::handshake},
      {answered(R"({"code":-32020})", 400), http, ProbeOutcome::stateless},
      {answered(R"({"code":-32021})"), pipe, ProbeOutcome::stateless},
      {answered(R"({"code":-32022,"data":{"supported":["2027-01-01"]}})"), pipe, ProbeOutcome::stateless},
      {answered(R"({"code":-32022,"data":{"supported":["2025-06-18"]}})"), pipe, ProbeOutcome::handshake},
      {answered(R"({"code":-32603})", 500), http, ProbeOutcome::handshake},
      {answered(R"({"code":-32020})"), http, ProbeOutcome::handshake},
      {answered(R"({"code":-32022})"), http, ProbeOutcome::handshake},
      {refused(302), http, ProbeOutcome::handshake},
      {refused(403), http, ProbeOutcome::handshake},
      {refused(405), http, ProbeOutcome::handshake},
      {refused(408), http, ProbeOutcome::handshake},
      {refused(429), http, ProbeOutcome::handshake},
      {refused(503), http, ProbeOutcome::handshake},
      {Error(Status::timeout, ""), http, ProbeOutcome::none},
      {Error(Status::auth_required, ""), http, ProbeOutcome::none},
      {Error(Status::unavailable, ""), http, ProbeOutcome::handshake},
      {Error(Status::unavailable, "").at(Stage::connect), http, ProbeOutcome::none},
      {Error(Status::unavailable, ""), pipe, ProbeOutcome::reopen_and_handshake},
      {Error(Status::unavailable, "").at(Stage::launch), pipe, ProbeOutcome::none},
  };
  for (const auto& [failure, transport, outcome] : table) {
    EXPECT_EQ(mcp::classify_probe(failure, transport), outcome) << failure.detail << " HTTP " << failure.http_status;
  }
}

TEST(EraProbe, OnlyAResultThatNamesTheRevisionIsStateless) {
  EXPECT_EQ(mcp::classify_probe(json::View(R"({"supportedVersions":["2026-07-28"]})")), ProbeOutcome::stateless);
  EXPECT_EQ(mcp::classify_probe(json::View("{}")), ProbeOutcome::handshake);
}

TEST(WireNames, PlainNamesStayPlain) {
  EXPECT_EQ(naming::wire_name({"", "files"}, "read_file", 64), "files__read_file");
}

TEST(WireNames, AreLegalAndDistinctForAnyNames) {
  std::mt19937 random(3);
  const auto word = [&] {
    std::string text(random() % 2 == 0 ? 0 : 40, 'x');
    for (auto count = 1 + random() % 4; count > 0; --count) text += "a_._\xc3"[random() % 5];
    return text;
  };
  for (const size_t length : {32U, 64U}) {
    std::map<std::string, std::string> ids;
    for (int round = 0; round < 3000; ++round) {
      const Tool tool{{"", word()}, word()};
      const std::string wire = naming::wire_name(tool.source, tool.name, length);
      EXPECT_LE(wire.size(), length);
      EXPECT_EQ(wire, identifier_from(wire));
      EXPECT_TRUE(wire.starts_with(naming::wire_prefix(tool.source, length))) << wire;
      EXPECT_EQ(ids.emplace(wire, tool.id()).first->second, tool.id());
    }
  }
}

TEST(Secrets, AreMaskedByNameOrInUrls) {
  const std::vector<std::array<std::string_view, 3>> table{
      {"API_KEY", "abc", "***"},
      {"accessToken", "abc", "***"},
      {"Authorization", "Bearer abc", "Bearer ***"},
      {"HEADERS", R"({"Authorization": "Bearer abc", "V": "1"})", R"({"Authorization": "Bearer ***", "V": "1"})"},
      {"API_KEY", "${KEY}", "${KEY}"},
      {"TOKEN_FILE", "/run/token", "/run/token"},
      {"GIT_ASKPASS", "/tmp/run-me", "/tmp/run-me"},
      {"DB", "postgres://me:p@ss@db/x?a=1&api_key=k&b=2", "postgres://me:***@db/x?a=1&api_key=***&b=2"},
      {"X", "http://a:b c;rm@host", "http://a:b c;rm@host"},
  };
  for (const auto& [name, value, shown] : table) EXPECT_EQ(masked(value, secrets_in(name, value)), shown);
}

TEST(Secrets, TheRedactorKnowsLinesEscapesAndOverlaps) {
  Redactor redactor;
  redactor.add("abcd");
  redactor.add("abcd-efgh", "${LONG}");
  redactor.add("first line\nsecond \"line\"");
  EXPECT_EQ(redactor.apply(R"(abcd-efgh abcd first line, second \"line\")"), "${LONG} *** ***, ***");
}

TEST(BackOffTest, GrowsAfterTwoFailuresAndEndsWithSuccess) {
  BackOff back_off;
  const Clock::time_point now = Clock::now();
  std::vector<Millis> waits;
  for (int failure = 0; failure < 9; ++failure) {
    back_off.failed(now);
    waits.push_back(back_off.wait(now));
  }
  EXPECT_THAT(waits, ::testing::ElementsAre(0s, 0s, 1s, 2s, 4s, 8s, 16s, 30s, 30s));
  EXPECT_EQ(back_off.wait(now + 30s), 0s);
  back_off.succeeded();
  EXPECT_EQ(back_off.wait(now), 0s);
}

TEST(CallScopeTest, ASleepThatEndsBetweenTwoLooksAtTheClockHasNotTimedOut) {
  const CallScope scope;
  tenon_call slow = *scope.call().abi();
  slow.remaining_ms = [](void*) noexcept -> int64_t {
    std::this_thread::sleep_for(30ms);
    return forever.count();
  };
  EXPECT_NO_THROW(Call(&slow).sleep(20ms));
  EXPECT_THROW(CallScope(1ms).call().sleep(1h), Error);
}

TEST(CallScopeTest, EndsWithItsParentAndPausesIt) {
  CallScope parent(1h);
  const CallScope child(parent.call(), 2h);
  {
    const ClockPause pause(child);
    const Millis frozen = parent.call().remaining();
    CallScope().call().sleep(5ms);
    EXPECT_EQ(child.call().remaining(), frozen);
  }
  parent.cancel();
  EXPECT_TRUE(child.call().cancelled());
  EXPECT_THROW(child.call().sleep(1h), Error);
}

}  // namespace
}  // namespace tenon
