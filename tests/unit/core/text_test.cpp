#include <gtest/gtest.h>

#include <random>
#include <tenon/text.hpp>
#include <vector>

namespace tenon {
namespace {

using TextTable = std::vector<std::pair<std::string, std::string>>;

TEST(Text, PrintableDropsWhatATerminalWouldObey) {
  const TextTable table = {
      {"é\t😀\n", "é\t😀\n"},
      {"\x1b[1;31mred\x1b[0m", "red"},
      {"\x1b]0;title\ax", "x"},
      {"\x1b]8;;url\x1b\\x", "x"},
      {"\x1b]never ends", "never ends"},
      {"a\r\b\x7f\u009bz", "az"},
      {"a\u202ez\u202c", "az"},
      {"a\xffz", "a\uFFFDz"},
      {"a\x1b", "a"},
  };
  for (const auto& [text, expected] : table) EXPECT_EQ(printable(text), expected);
}

TEST(Text, SpelledOutShowsWhatIsInvisible) {
  const TextTable table = {
      {"é x", "é x"},    {"a\nz", "a\\nz"}, {"\x1b[m", "\\u{1b}[m"}, {"\u200b\u00a0", "\\u{200b}\\u{a0}"},
      {"\xff", "\\xff"},
  };
  for (const auto& [text, expected] : table) EXPECT_EQ(spelled_out(text), expected);
}

TEST(Text, NearestFindsSlipsAndNothingElse) {
  const std::vector<std::string> words = {"command", "args", "url", "enabled"};
  const TextTable table = {{"comand", "command"}, {"agrs", "args"}, {"URL", "url"}, {"headers", ""}, {"", ""}};
  for (const auto& [word, expected] : table) EXPECT_EQ(nearest(word, words), expected);
}

TEST(Text, AnyBytesComeOutSafe) {
  const std::vector<std::string> pieces = {"\x1b", "[",  "]",    "\\",   "\a", "m",        "1",
                                           "\n",   "\r", "\xc2", "\x9b", "é",  "\xe2\x80", "\xae"};
  std::mt19937 random(3);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (size_t count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
    for (const std::string& shown : {printable(text), spelled_out(text)}) {
      ASSERT_EQ(shown.find_first_of("\x1b\a\r"), std::string::npos);
      ASSERT_EQ(shown.find("\u009b"), std::string::npos);
      ASSERT_EQ(shown.find(std::string{'\xe2', '\x80', '\xae'}), std::string::npos);
      ASSERT_EQ(printable(shown), shown);
    }
    ASSERT_EQ(spelled_out(text).find('\n'), std::string::npos);
  }
}

}  // namespace
}  // namespace tenon
