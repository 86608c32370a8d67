#include <gtest/gtest.h>

#include <array>
#include <random>
#include <tenon/optional.hpp>
#include <tenon/sdk/sse.hpp>
#include <vector>

namespace tenon::sdk {
namespace {

using SseEvents = std::vector<SseEvent>;

SseEvents events_in(std::string_view bytes, SseParser& parser) {
  SseEvents events;
  while (std::optional<SseEvent> event = parser.next(bytes)) events.push_back(std::move(engaged(event)));
  return events;
}

SseEvents events_in_pieces(std::string_view stream, SseParser& parser, std::mt19937& random) {
  SseEvents events;
  for (size_t at = 0, size = 0; at < stream.size(); at += size) {
    size = 1 + random() % 7;
    for (SseEvent& event : events_in(stream.substr(at, size), parser)) events.push_back(std::move(event));
  }
  return events;
}

TEST(SseParser, ReadsBackWhatWasWrittenHoweverTheStreamIsCut) {
  std::mt19937 random(1);
  const auto word = [&] {
    std::string text(random() % 6, ' ');
    for (char& byte : text) byte = std::string_view("a :\xEF")[random() % 4];
    return text;
  };
  for (int round = 0; round < 5000; ++round) {
    const std::string line_end = std::array{"\n", "\r", "\r\n"}[random() % 3];
    std::string stream = random() % 2 == 0 ? "\xEF\xBB\xBF" : "";
    const auto write = [&](const std::string& name, const std::string& value) {
      stream += name + (value.starts_with(' ') || random() % 2 == 0 ? ": " : ":") + value + line_end;
      return value;
    };
    SseEvents expected;
    std::string last_id;
    for (size_t count = random() % 5; count > 0; --count) {
      SseEvent event{"message", write("data", word())};
      if (random() % 2 == 0) write(std::array{"", "database", "Data"}[random() % 3], word());
      if (random() % 2 == 0) event.type = write("event", word() + "x");
      if (random() % 2 == 0) last_id = write("id", word());
      for (size_t more = random() % 3; more > 0; --more) event.data += '\n' + write("data", word());
      stream += line_end;
      expected.push_back(event);
    }
    write("id", "of an unfinished event");

    SseParser parser(64);
    ASSERT_EQ(events_in_pieces(stream, parser, random), expected) << stream;
    ASSERT_EQ(parser.cursor().last_event_id, last_id) << stream;
  }
}

TEST(SseParser, ReadsNoiseAlikeWholeAndInPieces) {
  std::mt19937 random(2);
  const std::array tokens{"data", "id", "event", "retry", ":", " ", "\n", "\n", "\r", "7", "\xEF", "\xBB\xBF"};
  for (int round = 0; round < 5000; ++round) {
    std::string stream;
    for (int count = 0; count < 40; ++count) stream += tokens[random() % tokens.size()];
    SseParser whole(1000);
    SseParser pieces(1000);
    ASSERT_EQ(events_in(stream, whole), events_in_pieces(stream, pieces, random)) << stream;
    ASSERT_EQ(whole.cursor().last_event_id, pieces.cursor().last_event_id);
    ASSERT_EQ(whole.cursor().retry, pieces.cursor().retry);
  }
}

TEST(SseParser, KeepsItsCursorAcrossStreamsAndIgnoresBadValues) {
  using namespace std::literals;
  SseParser parser(64, {"before", 5ms});
  EXPECT_EQ(events_in("id: a\0b\nretry: -1\nretry: 1s\nretry:\ndata\n\n"sv, parser), (SseEvents{{"message", ""}}));
  EXPECT_EQ(parser.cursor().last_event_id, "before");
  EXPECT_EQ(parser.cursor().retry, 5ms);
  EXPECT_EQ(events_in("id: after\nretry: 250\n\n", parser), SseEvents{});
  EXPECT_EQ(parser.cursor().last_event_id, "after");
  EXPECT_EQ(parser.cursor().retry, 250ms);
}

TEST(SseParser, BoundsAllThatItKeeps) {
  const auto parse = [](const std::string& stream) {
    SseParser parser(5);
    return events_in(stream, parser);
  };
  const std::string long_text(SseParser::max_field_bytes + 1, 'x');
  EXPECT_EQ(parse(":" + long_text + "\n" + long_text + "\ndata: 12\ndata: 45\n\n"), (SseEvents{{"message", "12\n45"}}));
  EXPECT_THROW(parse("data: 12\ndata: 456"), Error);
  EXPECT_THROW(parse("id:" + long_text), Error);
}

}  // namespace
}  // namespace tenon::sdk
