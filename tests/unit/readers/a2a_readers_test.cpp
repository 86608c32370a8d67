#include <gtest/gtest.h>

#include <tenon/sdk/testing/host.hpp>

#include "canned_http.hpp"
#include "card.hpp"
#include "task.hpp"

namespace tenon::a2a {
namespace {

std::string any_a2a_word(std::mt19937& random, std::initializer_list<const char*> words) {
  return std::data(words)[random() % words.size()];
}

/// Valid JSON in the protocol's words, in no particular shape.
std::string a2a_noise(std::mt19937& random, int depth) {
  if (depth == 0 || random() % 5 == 0) {
    return any_a2a_word(random, {"null", "true", "-1", "[]", R"("")", R"("a\"\n\u00e9")", R"("agent")",
                                 R"("image/png")", R"("TASK_STATE_FAILED")", R"("input-required")"});
  }
  if (random() % 3 == 0) return '[' + a2a_noise(random, depth - 1) + ',' + a2a_noise(random, depth - 1) + ']';
  json::Object object;
  for (size_t count = random() % 6; count > 0; --count) {
    const std::string key =
        any_a2a_word(random, {"task", "status", "state", "message", "artifact", "artifacts", "artifactId", "append",
                              "parts", "content", "text", "data", "raw", "url", "mediaType", "id", "history", "role"});
    const std::string value = a2a_noise(random, depth - 1);
    object.add(key, json::View(value));
  }
  return object.take();
}

std::string random_a2a_card(std::mt19937& random) {
  const auto entry = [&](std::string_view binding_key) {
    const std::string url = any_a2a_word(random, {"", "//", "http://", "https://", "https://u:p@", "ftp://"}) +
                            any_a2a_word(random, {"agent.test", "other.test", "localhost", "[::1]", "[", ".."}) +
                            any_a2a_word(random, {"", "/", ":8/a2a", "/../x", "?own=1", "#x", "/a b", "\n"});
    json::Object fields;
    fields.add("url", url).add("protocolVersion", any_a2a_word(random, {"1.0", "0.3.0", ""}));
    return fields.add(binding_key, any_a2a_word(random, {"JSONRPC", "http+json", "GRPC", ""}));
  };
  const auto list = [&](std::string_view binding_key) {
    json::Array entries;
    for (size_t count = random() % 12; count > 0; --count) entries.add(entry(binding_key));
    return entries;
  };
  const std::string noise = a2a_noise(random, 2);
  json::Object card = entry("preferredTransport");
  card.add("supportedInterfaces", list("protocolBinding"));
  card.add("additionalInterfaces", list("transport"));
  return card.add("name", json::View(noise)).add("skills", json::View(noise)).take();
}

TEST(A2aCard, NoCardLeadsTheKeyAwayOrAMessageToAnUnprovenHost) {
  std::mt19937 random(1);
  const sdk::testing::FakeEndpoint endpoint;
  const Url configured = Url::parse("https://agent.test/a2a?key=secret");
  int foreign_routes = 0;
  for (int round = 0; round < 500; ++round) {
    CannedHttp http(random_a2a_card(random), random);
    const Card card = discover(Client(http.client(), Endpoint(endpoint.abi())), configured, CallScope());
    ASSERT_FALSE(card.description().empty()) << card.text;
    ASSERT_TRUE(card.routes.at(0).url.same_origin(configured)) << card.text;
    for (const Route& route : card.routes) {
      ASSERT_EQ(std::count(card.routes.begin(), card.routes.end(), route), 1) << card.text;
      if (route.url.same_origin(configured)) continue;
      ++foreign_routes;
      const std::string url = get_request(route, "1").url;
      ASSERT_TRUE(url.starts_with("https://") && !route.url.is_loopback()) << url;
      ASSERT_EQ(url.find("secret"), std::string::npos) << url;
    }
  }
  EXPECT_GT(foreign_routes, 0);
}

TEST(A2aEvents, AnyEventsComeToAWellFormedResult) {
  std::mt19937 random(2);
  const sdk::testing::FakeEndpoint endpoint;
  std::map<Task::Event, int> kinds;
  for (int round = 0; round < 2000; ++round) {
    Task task(Endpoint(endpoint.abi()), "");
    for (int count = 0; count < 4; ++count) {
      const std::string event = a2a_noise(random, 4);
      ++kinds[task.apply(json::View(event))];
    }
    const std::string result = task.result(round % 2 == 0 ? Dialect::rpc_1_0 : Dialect::rest_0_3);
    ASSERT_TRUE(json::is_valid(result)) << result;
    const std::vector<json::View> blocks = json::View(result)["content"].items();
    ASSERT_FALSE(blocks.empty()) << result;
    for (const json::View block : blocks) ASSERT_TRUE(block["type"].is_string()) << result;
  }
  EXPECT_EQ(kinds.size(), 5U);
}

TEST(A2aEvents, InterleavedChunksAreJoinedByArtifact) {
  std::mt19937 random(3);
  const sdk::testing::FakeEndpoint endpoint;
  for (int round = 0; round < 500; ++round) {
    Task task(Endpoint(endpoint.abi()), "1");
    std::vector<std::string> expected;
    for (int count = 0; count < 12; ++count) {
      const size_t index = random() % (expected.size() + 1);
      if (index == expected.size()) expected.emplace_back();
      const bool append = random() % 3 != 0;
      const std::string text = any_a2a_word(random, {"a", " ", "\"\n", "\xC3\xA9"});
      expected[index] = append ? expected[index] + text : text;

      json::Object artifact;
      artifact.add("artifactId", std::to_string(index));
      artifact.add("parts", json::Array().add(json::Object().add("text", text)));
      json::Object event = json::Object().add("artifact", artifact).add("append", append);
      if (random() % 2 == 0) event = json::Object().add("artifactUpdate", event);
      ASSERT_EQ(task.apply(event.view()), Task::Event::artifact);
    }
    const std::string result = task.result(Dialect::rpc_1_0);
    std::vector<std::string> texts;
    json::View(result)["content"].each_item([&](json::View block) { texts.push_back(block["text"].text()); });
    ASSERT_EQ(texts, expected);
  }
}

TEST(A2aEvents, EmptyArtifactsCountTowardsTheLimit) {
  const sdk::testing::FakeEndpoint endpoint({}, 1000);
  Task task(Endpoint(endpoint.abi()), "1");
  const auto flood = [&] {
    for (int count = 0; count < 100; ++count) task.apply(json::View(R"({"artifact":{}})"));
  };
  EXPECT_THROW(flood(), Error);
}

TEST(A2aErrors, OnlyARefusalToStreamAllowsASecondSend) {
  const auto refuses = [](const char* said) {
    return refuses_streaming(Error(Status::remote, said).with_detail(R"({"code":-32004})"));
  };
  for (const char* said : {"streaming is off", "no message/stream", "no SendStreamingMessage", "upstream: no stream"}) {
    EXPECT_TRUE(refuses(said)) << said;
  }
  for (const char* said : {"the upstream service can't do that", "Downstream step failed", "unsupported"}) {
    EXPECT_FALSE(refuses(said)) << said;
  }
}

}  // namespace
}  // namespace tenon::a2a
