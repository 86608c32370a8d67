#include <gtest/gtest.h>

#include <random>
#include <tenon/sdk/line_splitter.hpp>
#include <vector>

namespace tenon::sdk {
namespace {

TEST(LineSplitter, GivesTheSameLinesHoweverTheStreamIsCut) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const size_t limit = 4 + random() % 12;
    std::string stream;
    std::vector<std::string> expected;
    bool fits = true;
    for (size_t count = random() % 6; count > 0; --count) {
      std::string line(random() % 12, ' ');
      for (char& byte : line) byte = std::string_view("a\r\0\xff", 4)[random() % 4];
      stream += line + (line.ends_with('\r') || random() % 2 == 0 ? "\r\n" : "\n");
      fits = fits && line.size() <= limit;
      if (fits) expected.push_back(line);
    }
    const std::string unfinished(random() % 4, 'z');
    stream += unfinished;

    LineSplitter splitter(limit);
    std::vector<std::string> lines;
    bool accepted = true;
    for (size_t at = 0, size = 0; accepted && at < stream.size(); at += size) {
      size = random() % 20;
      accepted = splitter.feed(stream.substr(at, size), [&](std::string_view line) { lines.emplace_back(line); });
    }
    ASSERT_EQ(accepted, fits) << "round " << round;
    ASSERT_EQ(lines, expected) << "round " << round;
    ASSERT_TRUE(!fits || splitter.partial() == unfinished) << "round " << round;
  }
}

TEST(LineSplitter, RefusesALongLineBeforeItEnds) {
  LineSplitter splitter(4);
  const auto none = [](std::string_view line) { ADD_FAILURE() << line; };
  EXPECT_TRUE(splitter.feed("1234", none));
  EXPECT_FALSE(splitter.feed("5", none));
}

}  // namespace
}  // namespace tenon::sdk
