#include <gtest/gtest.h>

#include <array>
#include <tenon/sdk/testing/host.hpp>
#include <vector>

#include "canned_http.hpp"
#include "websocket/frames.hpp"

namespace websocket {
namespace {

using tenon::Status;

struct FramesRead {
  std::vector<std::pair<Opcode, std::string>> incoming;
  Status ending = Status::internal;
};

FramesRead read_all_frames(const std::string& bytes, size_t limit, std::mt19937& random) {
  tenon::CannedHttp http(bytes, random);
  const tenon::sdk::testing::FakeEndpoint endpoint({}, limit);
  tenon::HttpResponse stream = http.response();
  FrameReader reader(stream, tenon::Endpoint(endpoint.abi()));
  const tenon::CallScope call;
  FramesRead read;
  try {
    for (;;) {
      const auto [opcode, payload] = reader.next(call);
      read.incoming.emplace_back(opcode, payload);
    }
  } catch (const tenon::Error& error) {
    read.ending = error.status;
  }
  return read;
}

/// RFC 6455, 5.2, with none of the code under test.
std::string frame_from_server(unsigned first_byte, const std::string& payload) {
  std::string frame(1, static_cast<char>(first_byte));
  int length_bytes = 1;
  if (payload.size() > 125) {
    length_bytes = payload.size() > 65535 ? 8 : 2;
    frame += length_bytes == 8 ? '\x7f' : '\x7e';
  }
  while (length_bytes-- > 0) frame += static_cast<char>(payload.size() >> (8 * length_bytes));
  return frame + payload;
}

std::string random_frame_payload(size_t size, std::mt19937& random) {
  std::string payload(size, '\0');
  for (char& byte : payload) byte = static_cast<char>(random());
  return payload;
}

TEST(WebSocketFrames, JoinsFragmentsAroundPingsUpToTheLimit) {
  std::mt19937 random(1);
  constexpr std::array<size_t, 8> sizes{0, 1, 7, 125, 126, 127, 65535, 65536};
  for (int round = 0; round < 100; ++round) {
    std::string bytes;
    FramesRead expected;
    size_t longest = 0;
    for (int count = 0; count < 3; ++count) {
      std::string message;
      const size_t last = random() % 3;
      for (size_t index = 0; index <= last; ++index) {
        if (random() % 2 == 0) {
          const std::string ping = random_frame_payload(random() % 126, random);
          bytes += frame_from_server(0x89, ping);
          expected.incoming.emplace_back(Opcode::ping, ping);
        }
        const std::string fragment = random_frame_payload(sizes[random() % sizes.size()], random);
        bytes += frame_from_server((index == last ? 0x80U : 0U) | (index == 0 ? 1U : 0U), fragment);
        message += fragment;
      }
      longest = std::max(longest, message.size());
      expected.incoming.emplace_back(Opcode::text, message);
    }
    const FramesRead read = read_all_frames(bytes, longest, random);
    ASSERT_TRUE(read.incoming == expected.incoming) << "round " << round;
    ASSERT_EQ(read.ending, Status::unavailable);
    ASSERT_EQ(read_all_frames(bytes, longest - 1, random).ending, Status::too_large);
  }
}

TEST(WebSocketFrames, ReadsNoiseAlikeHoweverItIsCutAndKeepsToItsLimits) {
  std::mt19937 random(2);
  constexpr size_t limit = 4;
  constexpr std::array<uint8_t, 14> alphabet{0, 0, 0, 1, 1, 2, 3, 9, 126, 127, 0x80, 0x81, 0x89, 0xff};
  std::map<Status, int> endings;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes(random() % 24, '\0');
    for (char& byte : bytes) byte = static_cast<char>(alphabet[random() % alphabet.size()]);
    const FramesRead read = read_all_frames(bytes, limit, random);
    const FramesRead again = read_all_frames(bytes, limit, random);
    ASSERT_TRUE(read.incoming == again.incoming && read.ending == again.ending) << "round " << round;
    for (const auto& [opcode, payload] : read.incoming) ASSERT_LE(payload.size(), opcode == Opcode::text ? limit : 125);
    ++endings[read.ending];
  }
  EXPECT_EQ(endings.size(), 3U);
  for (const Status status : {Status::unavailable, Status::protocol, Status::too_large}) EXPECT_GT(endings[status], 0);
}

}  // namespace
}  // namespace websocket
