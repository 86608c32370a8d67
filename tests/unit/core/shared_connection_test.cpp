// What one connection does for the calls of several clients, and the requests that it writes.
#include <random>

#include "mcp/message_text.hpp"
#include "mcp/running_calls.hpp"
#include "support/host_fixture.hpp"

namespace tenon {
namespace {

using ::testing::HasSubstr;

TEST(RunningCallsTest, KnowsWhetherAllAreFromOneClient) {
  struct Running {
    std::string_view client;
    mcp::RunningCalls<Running>::Position position;
  };
  mcp::RunningCalls<Running> calls;
  std::list<Running> all;
  std::mt19937 random(4);
  for (int step = 0; step < 5000; ++step) {
    if (random() % 6 >= all.size()) {
      Running& added = all.emplace_back(Running{random() % 4 == 0 ? "a" : "b", {}});
      added.position = calls.add(added.client, &added);
    } else {
      const auto ended = std::next(all.begin(), static_cast<ptrdiff_t>(random() % all.size()));
      calls.remove(ended->position);
      all.erase(ended);
    }
    const auto is_like_first = [&](const Running& one) { return one.client == all.front().client; };
    const bool is_sole = !all.empty() && std::ranges::all_of(all, is_like_first);
    ASSERT_EQ(calls.oldest_of_sole_client(), is_sole ? &all.front() : nullptr);
  }
}

TEST(RequestTextTest, JoinsTheParamsTheArgumentsAndBothMetas) {
  const auto params_of = [](const char* params, const char* arguments, const char* own_meta) {
    const mcp::Request request{.method = "m", .params = json::View(params), .arguments = json::View(arguments)};
    const mcp::RequestText sent(7, request, json::View(own_meta));
    EXPECT_TRUE(json::is_valid(sent.text)) << sent.text;
    return std::string(json::View(sent.text)["params"].raw());
  };
  EXPECT_EQ(params_of("", "", ""), "{}");
  EXPECT_EQ(params_of(R"({"_meta":{"progressToken":1},"name":"n"})", "{\n}", ""), R"({"name":"n","arguments":{ }})");
  EXPECT_EQ(params_of("{}", "", R"({"ours":1})"), R"({"_meta":{"ours":1}})");
  EXPECT_EQ(params_of(R"({"_meta":{"theirs":2}})", "", R"({"ours":1})"), R"({"_meta":{"theirs":2,"ours":1}})");
}

/// A client that never answers a question.
class SilentClient : public Peer {
 public:
  std::string_view id() const override { return "silent"; }
  json::View capabilities() const override { return json::View(R"({"elicitation":{}})"); }
  void notify(std::string_view /*method*/, json::View /*params*/) noexcept override {}
  std::string ask(std::string_view /*method*/, json::View /*params*/, Call call) override {
    call.sleep(std::chrono::seconds(20));
    has_held_up_the_call = true;
    return R"({"action":"cancel"})";
  }

  bool has_held_up_the_call = false;
};

class SharedServer : public testing::HostFixture {
 protected:
  /// `on_call` is JavaScript, which can write() the texts `question` and `result`.
  void serve(const std::string& on_call) {
    const std::string program = R"(
      import {createInterface} from 'node:readline';
      const line = (message) => JSON.stringify({jsonrpc: '2.0', ...message}) + '\n';
      const write = (text) => process.stdout.write(text);
      const question = line({id: 'q', method: 'elicitation/create', params: {message: '?', requestedSchema: {}}});
      const results = {
        initialize: {protocolVersion: '2025-11-25', capabilities: {tools: {}}, serverInfo: {name: 's', version: '1'}},
        'tools/list': {tools: [{name: 't', inputSchema: {type: 'object'}}]},
      };
      for await (const text of createInterface({input: process.stdin})) {
        const {id, method} = JSON.parse(text);
        if (id === undefined || !method) continue;
        if (method !== 'tools/call') {
          write(line(results[method] ? {id, result: results[method]} : {id, error: {code: -32601, message: 'no'}}));
          continue;
        }
        const result = line({id, result: {content: []}});
        )" + on_call + "}";
    start("servers: {s: {command: node, args: [" + home.write("server.mjs", program).string() + "]}}");
  }

  std::shared_ptr<SilentClient> client = std::make_shared<SilentClient>();
};

TEST_F(SharedServer, AQuestionThatTheCallDidNotWaitForDoesNotHoldUpItsResult) {
  for (const char* on_call : {"write(question + result);", "write(question); setTimeout(write, 100, result);"}) {
    serve(on_call);
    EXPECT_FALSE(host->call("s:t", "{}", {.relay = Relay{.client = client}}).is_error());
    EXPECT_FALSE(client->has_held_up_the_call);
  }
}

TEST_F(SharedServer, RunningOutOfMemoryFailsTheCallWithItsCause) {
  serve("write(result);");
  RequestOptions request;
  request.admit = [](const Tool& /*tool*/) { throw std::bad_alloc(); };
  EXPECT_THAT(testing::error_from([&] { host->call("s:t", "{}", request); }).message, HasSubstr("not enough memory"));
  EXPECT_FALSE(host->call("s:t", "{}").is_error());
}

}  // namespace
}  // namespace tenon
