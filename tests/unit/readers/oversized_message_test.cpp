#include <gtest/gtest.h>

#include <random>
#include <tenon/sdk/event_stream.hpp>
#include <tenon/sdk/oversized_message.hpp>
#include <tenon/sdk/testing.hpp>

#include "canned_http.hpp"

namespace tenon::sdk {
namespace {

std::string id_found_in_pieces(std::string_view message, std::mt19937& random) {
  ResponseIdScanner scanner;
  while (!message.empty()) {
    const std::string_view piece = message.substr(0, 1 + random() % 9);
    scanner.feed(piece);
    message.remove_prefix(piece.size());
  }
  return std::string(scanner.id());
}

TEST(ResponseIdScanner, FindsOnlyTheTopLevelIdOfAResponseInAnyOrderOfMembers) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const std::string id = round % 2 == 0 ? std::to_string(random()) : R"("a,}\"b")";
    const bool is_response = round % 5 != 0;
    const std::string key = is_response ? (round % 3 == 0 ? "error" : "result") : "params";
    std::vector<std::string> members{R"("jsonrpc":"2.0")", R"("id" : )" + id, R"("note":"\\\",\"id\":3,\\")",
                                     '"' + key + R"(": {"id":1,"result":[{"id":2},"}]"]})"};
    std::shuffle(members.begin(), members.end(), random);
    std::string message = " {";
    for (const std::string& member : members) message += member + (&member == &members.back() ? " }\r\n" : ",\t");
    EXPECT_EQ(id_found_in_pieces(message, random), is_response ? id : "") << message;
  }
}

TEST(EventStream, DeliversWhatFollowsAMessageThatIsTooLong) {
  constexpr size_t limit = 200;
  const std::string long_text(9000, 'x');
  const std::string body = "data: [1]\n\n" + (R"(data: {"result":")" + long_text + "\",\ndata: \"id\":7}\n\n") +
                           (R"(data: {"method":")" + long_text + "\"}\n\n") + "data: [2]\n\n";
  std::mt19937 random(2);
  for (int round = 0; round < 50; ++round) {
    testing::FakeEndpoint endpoint({}, limit);
    testing::RecordingReceiver receiver;
    CannedHttp http(body, random);
    EventStream(http.response(), Endpoint(endpoint.abi())).deliver_all(Receiver(receiver.abi()), CallScope());

    const std::vector<std::string> delivered = receiver.messages.all();
    ASSERT_EQ(delivered.size(), 3U);
    EXPECT_EQ(delivered[0], "[1]");
    EXPECT_EQ(delivered[1].size(), limit + 1);
    EXPECT_EQ(json::View(delivered[1])["id"].raw(), "7");
    EXPECT_EQ(delivered[2], "[2]");
  }
}

}  // namespace
}  // namespace tenon::sdk
