// What passes through a running server's stdin, stdout and stderr.
#include <csignal>
#include <future>
#include <set>
#include <thread>

#include "stdio_fixture.hpp"

namespace tenon::testing {
namespace {

class StdioStreams : public Stdio {
 protected:
  /// Takes one byte and says so, then reads on only after resume().
  Connection stalling_server() {
    return shell("head -c 1 >/dev/null; echo stalled; until [ -e resume ]; do sleep 0.01; done; exec cat >/dev/null");
  }
  void resume() { scratch.write("resume", ""); }

  /// Returns once a send is stuck in the middle of its message.
  static std::future<Error> jam(Connection& server, Call call) {
    auto failure = std::async(std::launch::async, [&server, call] {
      return error_from([&] { server.send(std::string(8'000'000, 'x'), call); });
    });
    EXPECT_EQ(server.messages.next(), "stalled");
    return failure;
  }

  CallScope long_call{sdk::testing::patience};
};

TEST_F(StdioStreams, DeliversEveryLine) {
  Connection server = shell(R"(read line; printf 'banner\r\n\n%s\nunfinished' "$line")");
  server.send(R"({"id":1})");
  server.endings.next();
  EXPECT_THAT(server.messages.all(), ElementsAre("banner", "", R"({"id":1})", "unfinished"));
}

TEST_F(StdioStreams, KeepsConcurrentMessagesWhole) {
  Connection server = shell("exec cat");
  std::multiset<std::string> sent;
  for (char letter = 'a'; letter < 'i'; ++letter) {
    for (const size_t size : {1U, 5000U, 400'000U}) sent.emplace(size, letter);
  }
  std::vector<std::jthread> senders;
  for (const std::string& message : sent) senders.emplace_back([&] { server.send(message); });
  std::multiset<std::string> echoed;
  while (echoed.size() < sent.size()) echoed.insert(server.messages.next());
  EXPECT_TRUE(echoed == sent);
}

TEST_F(StdioStreams, TakesALongLineInOddPieces) {
  Connection server = shell("head -c 20971520 /dev/zero | tr '\\0' x | dd obs=4099 2>/dev/null; echo; exec cat");
  EXPECT_TRUE(server.messages.next() == std::string(20'971'520, 'x'));
}

TEST_F(StdioStreams, EndsOnALineThatNeverDoes) {
  Connection server(host, "stdio", settings("/bin/cat", {"/dev/zero"}).raw(), 100'000);
  const Error why = server.endings.next();
  EXPECT_EQ(why.status, Status::too_large);
  EXPECT_THAT(why.message, HasSubstr("100000 bytes (limits.max_message_bytes)"));
  server.destroy();
  EXPECT_THAT(server.messages.all(), IsEmpty());
  EXPECT_EQ(server.endings.all().size(), 1U);
}

TEST_F(StdioStreams, DrainsAFloodOnStderrAndCapsItsLines) {
  Connection server = shell("read line; { head -c 1048576 /dev/zero | tr '\\0' x; echo; echo last; } >&2; echo $line");
  server.send("answer");
  EXPECT_EQ(server.messages.next(), "answer");
  server.endings.next();
  const std::vector<std::string> lines = stderr_of(server);
  ASSERT_THAT(lines, ::testing::Each(::testing::SizeIs(::testing::Le(8192U))));
  ASSERT_THAT(lines, ::testing::Contains(std::string(8192, 'x')));
  EXPECT_LT(lines.size(), 32U);
  EXPECT_EQ(lines.back(), "last");
}

TEST_F(StdioStreams, LogsAnUnfinishedLineOfStderr) {
  Connection server = shell("printf 'Ok to proceed? ' >&2; exec cat");
  EXPECT_EQ(server.endpoint.log.next().text, "Ok to proceed? ");
}

TEST_F(StdioStreams, CancellingInMidMessageEndsTheConnection) {
  Connection server = stalling_server();
  auto stuck = jam(server, long_call);
  long_call.cancel();
  const Error error = stuck.get();
  EXPECT_EQ(error.status, Status::cancelled);
  EXPECT_FALSE(error.not_run);
  EXPECT_GT(long_call.call().remaining(), Millis::zero());

  const Error next = error_from([&] { server.send("{}"); });
  EXPECT_EQ(next.status, Status::unavailable);
  EXPECT_TRUE(next.not_run);
  resume();
  EXPECT_THAT(server.endings.next().message, HasSubstr("in the middle of a message"));
}

TEST_F(StdioStreams, ASendThatWroteNothingLeavesTheConnectionUsable) {
  Connection server = stalling_server();
  const Error error = error_from([&] {
    for (;;) server.send("{}", CallScope(Millis(50)));
  });
  EXPECT_EQ(error.status, Status::timeout);
  EXPECT_TRUE(error.not_run);
  resume();
  server.send("{}");
  EXPECT_THAT(server.endings.all(), IsEmpty());
}

TEST_F(StdioStreams, AWaitingSenderKeepsItsDeadlineAndCloseWakesAStuckOne) {
  Connection server = stalling_server();
  auto stuck = jam(server, long_call);
  const Error late = error_from([&] { server.send("{}", CallScope(Millis(20))); });
  EXPECT_EQ(late.status, Status::timeout);
  EXPECT_TRUE(late.not_run);

  server.close();
  EXPECT_EQ(stuck.get().message, "the connection was closed");
  resume();
}

TEST_F(StdioStreams, AServerDyingUnderAWriteRaisesNoSigpipe) {
  Connection server = shell("head -c 1 >/dev/null; exit 4");
  // Loading Poco blocked the signal in this thread.
  sigset_t none{};
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  const Error error = error_from([&] { server.send(std::string(8'000'000, 'x')); });
  EXPECT_EQ(error.message, "the server exited with status 4");
  EXPECT_FALSE(error.not_run);
}

}  // namespace
}  // namespace tenon::testing
