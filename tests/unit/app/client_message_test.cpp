#include "gateway/sessions/client_message.hpp"

#include <gmock/gmock.h>

#include <array>
#include <random>

namespace tenon::gateway {
namespace {

TEST(ClientMessage, KeepsCorrectedArgumentsForAsLongAsACopyLives) {
  const std::string text = R"({"id":1,"method":"tools/call","params":{"arguments":"{\"a\":1.10}","name":"t"}})";
  const ClientMessage copy = *std::make_unique<ClientMessage>(json::View(text));
  EXPECT_EQ(copy.params.raw(), R"({"name":"t","arguments":{"a":1.10}})");
}

// An `arguments` string is spliced into the params, where it must never add a member or replace the tool's name.
TEST(ClientMessage, MakesOfAnyArgumentsStringAnObjectOrNothing) {
  constexpr std::array<std::string_view, 10> pieces{"{", "}",          "{}", R"("name")", ":",
                                                    ",", R"("other")", " ",  "[]",        "\\"};
  std::mt19937 random(1);
  int corrected = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string arguments = "{";
    for (auto count = random() % 6; count > 0; --count) arguments += pieces.at(random() % pieces.size());
    arguments += '}';
    const std::string text = json::Object()
                                 .add("method", "tools/call")
                                 .add("params", json::Object().add("name", "tool").add("arguments", arguments))
                                 .take();
    const ClientMessage message{json::View(text)};
    ASSERT_TRUE(json::is_valid(message.params.raw())) << text;
    ASSERT_EQ(message.params.members().size(), 2U) << text;
    ASSERT_TRUE(message.params["name"].is("tool")) << text;
    const bool is_object = json::is_valid(arguments);
    ASSERT_EQ(message.params["arguments"].raw(), is_object ? arguments : json::quote(arguments));
    corrected += is_object ? 1 : 0;
  }
  EXPECT_GT(corrected, 100);
}

}  // namespace
}  // namespace tenon::gateway
