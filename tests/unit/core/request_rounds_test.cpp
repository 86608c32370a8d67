// Requests that take more than one exchange, or none: rounds of input, tasks and cached results.
#include <fmt/core.h>

#include <thread>

#include "support/host_fixture.hpp"

namespace tenon {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using testing::error_from;
using ::testing::HasSubstr;

/// The mock server follows a script, and a person accepts whatever is asked.
class ScriptedServer : public testing::HostFixture {
 protected:
  explicit ScriptedServer(std::string revision) : revision_(std::move(revision)) {
    options.handlers.elicit = [this](const Elicitation& asked) {
      questions.add(asked.wants_url() ? asked.url() : asked.message());
      return ElicitationAnswer{action, R"({"name":"Ada"})"};
    };
  }

  /// In `script`, FORM stands for an elicitation and DONE for a tool's result.
  void play(std::string script, const std::string& more_config = {}) {
    const Pairs words{{"FORM", R"({"method": "elicitation/create", "params": {"message": "Who?",
                         "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}}}})"},
                      {"DONE", R"({"content": [{"type": "text", "text": "done"}]})"}};
    for (const auto& [word, meaning] : words) {
      for (size_t at = 0; (at = script.find(word, at)) != std::string::npos;) script.replace(at, word.size(), meaning);
    }
    const std::string flags =
        fmt::format("--revision, '{}', --script, {}", revision_, home.write("script.json", script).string());
    start("servers: {m: " + mock(flags) + "}\n" + more_config);
  }

  /// One parameter of each request of that method, as the JSON that the server got. Empty where it was left out.
  std::vector<std::string> sent(std::string_view method, std::string_view parameter) const {
    std::vector<std::string> values;
    std::ifstream record(home / "record");
    for (std::string line; std::getline(record, line);) {
      const json::View message(line);
      if (message["method"].is(method)) values.emplace_back(message["params"][parameter].raw());
    }
    return values;
  }

  Error failure_of_call(const RequestOptions& request = {}) {
    return error_from([&] { host->call("m:echo", "{}", request); });
  }

  /// Cancels once the task has been polled.
  void expect_cancellation_to_reach_the_task() {
    RequestOptions request{Cancellation()};
    request.progress = [&](const Progress&) {
      if (received("tasks/get") > 0) request.cancellation->cancel();
    };
    EXPECT_EQ(failure_of_call(request).status, Status::cancelled);
    EXPECT_THAT(sent("tasks/cancel", "taskId"), ElementsAre(R"("t1")"));
    EXPECT_EQ(received("notifications/cancelled"), 0);
  }

  static constexpr const char* accepted = R"({"who":{"action":"accept","content":{"name":"Ada"}}})";
  ElicitationAnswer::Action action = ElicitationAnswer::Action::accept;
  sdk::testing::Recording<std::string> questions;

 private:
  std::string revision_;
};

struct StatelessScript : ScriptedServer {
  StatelessScript() : ScriptedServer("2026-07-28") {}
};

struct HandshakeScript : ScriptedServer {
  HandshakeScript() : ScriptedServer("2025-11-25") {}
};

// ---- Rounds of input ----

using InputRounds = StatelessScript;

TEST_F(InputRounds, EachCarriesTheArgumentsAndOnlyTheLastRoundsStateAndAnswers) {
  play(R"({"tools/call": [
    {"result": {"resultType": "input_required", "inputRequests": {"who": FORM}, "requestState": " {\"é\": 1.0}\n"}},
    {"result": {"resultType": "input_required", "requestState": ""}},
    {"result": {"resultType": "input_required", "inputRequests": {"who": FORM}}},
    {"result": DONE}]})");
  const std::string arguments = R"({"n":12345678901234567890.10})";
  EXPECT_EQ(host->call("m:echo", arguments).text(), "done");
  EXPECT_THAT(sent("tools/call", "requestState"), ElementsAre("", R"(" {\"é\": 1.0}\n")", R"("")", ""));
  EXPECT_THAT(sent("tools/call", "inputResponses"), ElementsAre("", accepted, "", accepted));
  EXPECT_THAT(sent("tools/call", "arguments"), Each(arguments));
  EXPECT_EQ(questions.all().size(), 2);
}

TEST_F(InputRounds, ReadsAndPromptsHaveThemTooAndSuchAResultIsNotCached) {
  options.handlers.roots = [](const std::string&) { return std::vector<Root>{{"file:///srv", ""}}; };
  play(R"({"capabilities": {"resources": {}, "prompts": {}},
    "resources/read": [
      {"result": {"resultType": "input_required", "inputRequests": {"who": FORM}}},
      {"result": {"contents": ["for Ada"], "ttlMs": 3600000}},
      {"result": {"contents": ["for anyone"]}}],
    "prompts/get": [
      {"result": {"resultType": "input_required", "inputRequests": {"who": FORM, "where": {"method": "roots/list"}}}},
      {"result": {"messages": ["ready"]}}]})");
  EXPECT_THAT(host->read_resource("m", "note://a"), HasSubstr("for Ada"));
  EXPECT_THAT(host->read_resource("m", "note://a"), HasSubstr("for anyone"));
  EXPECT_THAT(host->get_prompt({{"", "m"}, "p", "{}"}), HasSubstr("ready"));
  EXPECT_THAT(sent("prompts/get", "inputResponses").back(),
              AllOf(HasSubstr("Ada"), HasSubstr(R"("where":{"roots":[{"uri":"file:///srv"}]})")));
}

TEST_F(InputRounds, EndAtTheLimit) {
  const char* endless = R"({"tools/call": [{"result": {"resultType": "input_required", "requestState": "again"}}]})";
  play(endless);
  const Error error = failure_of_call();
  EXPECT_THAT(error.message, AllOf(HasSubstr("10 times"), HasSubstr("limits.max_input_rounds")));
  EXPECT_FALSE(error.not_run);
  EXPECT_EQ(received("tools/call"), 1 + 10);

  home.write("record", "");
  play(endless, "limits: {max_input_rounds: 2}");
  EXPECT_EQ(failure_of_call().status, Status::too_large);
  EXPECT_EQ(received("tools/call"), 1 + 2);
}

TEST_F(InputRounds, ALossInTheSecondDoesNotRunTheFirstAgain) {
  play(R"({"tools/call": [{"result": {"resultType": "input_required", "requestState": "s"}}, {"exit": 3}]})");
  EXPECT_FALSE(failure_of_call().not_run);
  EXPECT_EQ(received("tools/call"), 2);
}

// The second request is then certainly not sent, which in a first round would allow another try.
TEST_F(InputRounds, ALossWhileAPersonAnswersDoesNotRunTheFirstAgain) {
  options.handlers.elicit = [&](const Elicitation&) {
    error_from([&] { host->read_resource("m", "note://fatal"); });
    return ElicitationAnswer();
  };
  play(R"({"capabilities": {"resources": {}}, "resources/read": [{"exit": 3}],
    "tools/call": [{"result": {"resultType": "input_required", "inputRequests": {"who": FORM}}}]})");
  const Error error = failure_of_call();
  EXPECT_EQ(error.status, Status::unavailable);
  EXPECT_FALSE(error.not_run);
  EXPECT_EQ(received("tools/call"), 1);
}

TEST_F(InputRounds, WhatTheClientDidNotOfferFailsTheCallByName) {
  play(R"({"tools/call": [
    {"result": {"resultType": "input_required", "inputRequests": {"a": {"method": "sampling/createMessage"}}}},
    {"result": {"resultType": "postcard"}}]})");
  EXPECT_THAT(failure_of_call().message, HasSubstr("sampling/createMessage"));
  EXPECT_THAT(failure_of_call().message, HasSubstr("postcard"));
  EXPECT_EQ(received("tools/call"), 2);
}

// ---- Tasks under 2026-07-28 ----

struct StatelessTask : StatelessScript {
  /// `polls` are the steps for tasks/get.
  void play_task(const std::string& polls) {
    play(R"({"capabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
      "tools/call": [{"result": {"resultType": "task", "taskId": "t1", "status": "working", "pollIntervalMs": 1}}],
      "tasks/update": [{"result": {}}], "tasks/cancel": [{"result": {}}], "tasks/get": [)" +
         polls + "]}");
  }
};

TEST_F(StatelessTask, IsPolledToItsResultAndEachQuestionIsAskedOnce) {
  play_task(R"({"result": {"status": "working", "statusMessage": "halfway", "pollIntervalMs": 1}},
    {"result": {"status": "input_required", "inputRequests": {"who": FORM}, "pollIntervalMs": 1}},
    {"result": {"status": "input_required", "inputRequests": {"who": FORM}, "pollIntervalMs": 1}},
    {"result": {"status": "completed", "result": DONE}})");
  std::vector<std::string> messages;
  EXPECT_EQ(host->call("m:echo", "{}", {{}, [&](const Progress& step) { messages.push_back(step.message); }}).text(),
            "done");
  EXPECT_THAT(messages, ::testing::Contains("halfway"));
  EXPECT_THAT(sent("tools/call", "_meta"), ElementsAre(HasSubstr("io.modelcontextprotocol/tasks")));
  EXPECT_EQ(sent("tasks/get", "taskId"), std::vector<std::string>(4, R"("t1")"));
  EXPECT_THAT(sent("tasks/update", "inputResponses"), ElementsAre(accepted));
  EXPECT_EQ(questions.all().size(), 1);
  EXPECT_EQ(received("tasks/cancel"), 0);
}

TEST_F(StatelessTask, EachBadEndingGivesItsCause) {
  play_task(R"({"result": {"status": "failed", "error": {"code": -32603, "message": "out of paper"}}},
    {"result": {"status": "cancelled", "statusMessage": "stopped by an operator"}},
    {"error": {"code": -32602, "message": "the task has expired"}},
    {"result": {"status": "completed"}},
    {"exit": 3})");
  for (const char* cause : {"out of paper", "stopped by an operator", "has expired", "no result", "status 3"}) {
    const Error error = failure_of_call();
    EXPECT_THAT(error.message, HasSubstr(cause));
    EXPECT_FALSE(error.not_run) << cause;
  }
  EXPECT_EQ(received("tools/call"), 5);
}

TEST_F(StatelessTask, IsCancelledWithItsCall) {
  play_task(R"({"result": {"status": "working", "pollIntervalMs": 1}})");
  expect_cancellation_to_reach_the_task();
}

// ---- Tasks under 2025-11-25 ----

struct HandshakeTask : HandshakeScript {
  /// `steps` are the script's members for tasks/get and tasks/result.
  void play_task(const std::string& steps) {
    play(R"({"capabilities": {"tasks": {"cancel": {}, "requests": {"tools": {"call": {}}}}},
      "tools/list": [{"result": {"tools": [{"name": "echo", "execution": {"taskSupport": "required"}},
                                           {"name": "either", "execution": {"taskSupport": "optional"}}]}}],
      "tools/call": [{"result": {"task": {"taskId": "t1", "status": "working", "pollInterval": 1}}}, {"result": DONE}],
      "tasks/cancel": [{"result": {"taskId": "t1", "status": "cancelled"}}], )" +
         steps + '}');
  }
};

TEST_F(HandshakeTask, IsAskedForOnlyWhereAToolRequiresIt) {
  play_task(R"("tasks/get": [{"result": {"status": "working", "pollInterval": 1}}, {"result": {"status": "completed"}}],
    "tasks/result": [{"result": DONE}])");
  EXPECT_EQ(host->call("m:echo").text(), "done");
  EXPECT_EQ(host->call("m:either").text(), "done");
  EXPECT_THAT(sent("tools/call", "task"), ElementsAre("{}", ""));
  EXPECT_EQ(received("tasks/get"), 2);
  EXPECT_THAT(sent("tasks/result", "taskId"), ElementsAre(R"("t1")"));
}

TEST_F(HandshakeTask, ItsQuestionsComeWhileTheResultIsAwaited) {
  play_task(
      R"("tasks/get": [{"result": {"status": "input_required"}}], "tasks/result": [{"ask": FORM, "result": DONE}])");
  EXPECT_EQ(host->call("m:echo").text(), "done");
  EXPECT_THAT(questions.all(), ElementsAre("Who?"));
  EXPECT_EQ(received(R"("content":{"name":"Ada"})"), 1);
}

TEST_F(HandshakeTask, AFailureGivesItsCause) {
  play_task(R"("tasks/get": [{"result": {"status": "failed"}}],
    "tasks/result": [{"error": {"code": -32603, "message": "out of paper"}}])");
  EXPECT_THAT(failure_of_call().message, HasSubstr("out of paper"));
  EXPECT_EQ(received("tools/call"), 1);
}

TEST_F(HandshakeTask, IsCancelledWithItsCall) {
  play_task(R"("tasks/get": [{"result": {"status": "working", "pollInterval": 1}}])");
  expect_cancellation_to_reach_the_task();
}

// ---- Error -32042: a page is to be visited first ----

struct RequiredVisit : HandshakeScript {
  void play_refusal(const std::string& later_steps = {}) {
    play(R"({"tools/call": [{"error": {"code": -32042, "message": "connect your account", "data": {"elicitations": [
      {"mode": "url", "elicitationId": "e1", "message": "Connect", "url": "https://app.example/connect"}]}}})" +
         later_steps + "]}");
  }
};

TEST_F(RequiredVisit, IsPutToThePersonAndTheCallIsSentAgain) {
  play_refusal(R"(, {"result": DONE})");
  EXPECT_EQ(host->call("m:echo").text(), "done");
  EXPECT_THAT(questions.all(), ElementsAre("https://app.example/connect"));
}

TEST_F(RequiredVisit, IsTriedOnlyOnce) {
  play_refusal();
  EXPECT_THAT(failure_of_call().message, HasSubstr("connect your account"));
  EXPECT_EQ(received("tools/call"), 2);
}

TEST_F(RequiredVisit, ThatIsDeclinedOrCannotBeAskedForLeavesTheUrlInTheHint) {
  action = ElicitationAnswer::Action::decline;
  play_refusal();
  EXPECT_THAT(failure_of_call().hint, HasSubstr("https://app.example/connect"));
  options.handlers.elicit = nullptr;
  play_refusal();
  EXPECT_THAT(failure_of_call().hint, HasSubstr("https://app.example/connect"));
  EXPECT_EQ(received("tools/call"), 2);
}

// ---- Subscriptions ----

TEST_F(StatelessScript, ARefusedSubscriptionStaysRefusedAndSpoilsNoOther) {
  options.handlers.changed = [](const Change&) {};
  play(R"({"capabilities": {"resources": {"subscribe": true}}})");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(error_from([&] { host->subscribe("m", "note://refused"); }).message, HasSubstr("No such note"));
  }
  host->subscribe("m", "note://a");
  EXPECT_THAT(sent("subscriptions/listen", "notifications").back(), HasSubstr(R"(["note://a"])"));
}

// ---- ttlMs ----

struct CachedResults : StatelessScript {
  /// Every list and read has this `ttlMs`. `calls` are the steps for tools/call.
  void play_with_lifetime(const std::string& ttl, const std::string& calls = {}) {
    std::string script = R"({
      "capabilities": {"prompts": {"listChanged": true}, "resources": {"listChanged": true, "subscribe": true}},
      "tools/call": [)" + calls +
                         ']';
    for (const auto& [method, members] : cacheable) {
      script +=
          fmt::format(R"(, "{}": [{{"result": {{{}, "ttlMs": {}, "cacheScope": "private"}}}}])", method, members, ttl);
    }
    home.write("record", "");
    play(script + '}');
  }

  /// Asks the Host for each of `cacheable`, and gives how often the server has been asked for each by then.
  std::vector<size_t> fetches_after_use() {
    EXPECT_EQ(host->tools_of("m").size(), 1);
    EXPECT_EQ(host->prompts("m").prompts.size(), 1);
    EXPECT_EQ(host->resources("m").templates.size(), 1);
    EXPECT_THAT(host->read_resource("m", "note://a"), HasSubstr("hello"));
    std::vector<size_t> counts;
    for (const auto& [method, members] : cacheable) counts.push_back(received('"' + method + '"'));
    return counts;
  }

  const Pairs cacheable{{"tools/list", R"("tools": [{"name": "echo"}])"},
                        {"prompts/list", R"("prompts": [{"name": "p"}])"},
                        {"resources/list", R"("resources": [{"name": "a", "uri": "note://a"}])"},
                        {"resources/templates/list", R"("resourceTemplates": [{"name": "t", "uriTemplate": "t:{x}"}])"},
                        {"resources/read", R"("contents": [{"uri": "note://a", "text": "hello"}])"}};
};

TEST_F(CachedResults, AreReusedWithinTheirLifetimeAndOnlyForTheSameRequest) {
  play_with_lifetime("3600000");
  fetches_after_use();
  EXPECT_THAT(fetches_after_use(), Each(1));
  host->read_resource("m", "note://b");
  EXPECT_THAT(sent("resources/read", "uri"), ElementsAre(R"("note://a")", R"("note://b")"));
}

TEST_F(CachedResults, AreFetchedAgainAfterIt) {
  for (const char* ttl : {"10", "0", "-5"}) {
    play_with_lifetime(ttl);
    fetches_after_use();
    std::this_thread::sleep_for(Millis(20));
    EXPECT_THAT(fetches_after_use(), Each(2)) << ttl;
  }
}

TEST_F(CachedResults, GiveWayToAnAnnouncedChange) {
  options.handlers.changed = [](const Change&) {};
  play_with_lifetime("3600000", R"(
    {"notify": {"method": "notifications/prompts/list_changed"}, "result": DONE},
    {"notify": {"method": "notifications/resources/list_changed"}, "result": DONE},
    {"notify": {"method": "notifications/resources/updated", "params": {"uri": "note://a"}}, "result": DONE},
    {"notify": {"method": "notifications/tools/list_changed"}, "result": DONE})");
  host->subscribe("m", "note://a");
  std::vector<size_t> before = fetches_after_use();
  // For each announcement, the places in `cacheable` that it makes stale.
  for (const std::vector<size_t>& stale : {std::vector<size_t>{1}, {2, 3}, {4}, {0}}) {
    host->call("m:echo");
    const std::vector<size_t> after = fetches_after_use();
    for (const size_t index : stale) EXPECT_EQ(after[index], before[index] + 1) << cacheable[index].first;
    before = after;
  }
}

TEST_F(CachedResults, GiveWayAfterAGapInWhichChangesMayHaveBeenMissed) {
  options.handlers.changed = [this](const Change& change) { changes.add(change); };
  play_with_lifetime("3600000", R"({"end_subscriptions": true, "result": DONE})");
  host->subscribe("m", "note://a");
  fetches_after_use();
  host->call("m:echo");
  using What = Change::What;
  for (const What what : {What::tools, What::prompts, What::resources}) EXPECT_EQ(changes.next().what, what);
  EXPECT_EQ(changes.next().uri, "note://a");
  EXPECT_THAT(fetches_after_use(), Each(2));
}

}  // namespace
}  // namespace tenon
