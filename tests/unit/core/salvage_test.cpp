#include "mcp/salvage.hpp"

#include <gmock/gmock.h>

#include <array>
#include <random>
#include <string>
#include <tenon/json.hpp>

namespace tenon::mcp {
namespace {

TEST(Salvage, GivesBackValidMessagesUnchangedWhateverPadsThem) {
  constexpr std::array messages{R"({"a":"NaN }\" \\"})", R"([{"b":[-1,{}]}])", "{}"};
  constexpr std::array paddings{"", " ", "\r\n", "\xEF\xBB\xBF", "\x1B[1;33m"};
  std::mt19937 random(11);
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string> sent;
    std::string text = paddings.at(random() % paddings.size());
    for (auto count = random() % 4; count > 0; --count) {
      text += sent.emplace_back(messages.at(random() % messages.size()));
      text += paddings.at(random() % paddings.size());
    }
    EXPECT_EQ(salvage_messages(text, 8), sent) << text;
  }
}

TEST(Salvage, GivesOnlyValidJsonFromAnyText) {
  constexpr std::array pieces{"{", "}", "[", "]", "[", "]", "\"", "\\", "\t", "NaN", "-", ",", ":", "\x1B[", "1"};
  std::mt19937 random(12);
  size_t salvaged = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto count = random() % 8; count > 0; --count) text += pieces.at(random() % pieces.size());
    for (const std::string& message : salvage_messages(text, 2)) {
      EXPECT_TRUE(json::is_valid(message, 2)) << text;
      ++salvaged;
    }
  }
  EXPECT_GT(salvaged, 20U);
}

}  // namespace
}  // namespace tenon::mcp
