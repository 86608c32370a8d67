#include "gateway/limits/shared_limit.hpp"

#include <gmock/gmock.h>

#include <tenon/event_loop.hpp>

#include "gateway/limits/limits.hpp"

namespace tenon::gateway {
namespace {

using Hold = SharedLimit::Hold;
using Unit = SharedLimit::Unit;

std::vector<Hold> take_all(SharedLimit& limit, std::string_view holder, size_t amount = 1) {
  std::vector<Hold> holds;
  for (;;) {
    Hold hold = limit.try_take(holder, amount);
    if (!hold) return holds;
    holds.push_back(std::move(hold));
  }
}

/// Runs `test` on a task, so that a Task that it starts runs exactly when it yields.
void on_the_loop(const std::function<void()>& test) {
  use_event_loop();
  Task(test).join();
}

TEST(SharedLimit, IsAllForTheOnlyToken) {
  SharedLimit limit("things", Unit::places, 50);
  std::vector<Hold> holds = take_all(limit, "ada");
  EXPECT_EQ(holds.size(), 50U);
  EXPECT_EQ(limit.refusal().http_status, 503);
  holds.pop_back();
  EXPECT_TRUE(limit.try_take("ada"));
}

TEST(SharedLimit, LeavesEachGreedyTokenLessAndKeepsTheLastPlace) {
  SharedLimit limit("things", Unit::places, 100);
  limit.set_shared(true);
  const auto first = take_all(limit, "ada"), second = take_all(limit, "bob"), third = take_all(limit, "eve");
  EXPECT_THAT((std::vector{first.size(), second.size(), third.size()}), ::testing::ElementsAre(80U, 16U, 3U));
  EXPECT_EQ(limit.refusal().http_status, 429);
  EXPECT_TRUE(limit.try_take("quiet"));
}

TEST(SharedLimit, HasRoomForTheLargestMessageBesideOneGreedyToken) {
  for (const size_t amount : {1U, 10U, 33U, 64U}) {
    SharedLimit limit("bytes", Unit::bytes, 64);
    limit.set_shared(true);
    const std::vector<Hold> greedy = take_all(limit, "ada", amount);
    EXPECT_EQ(greedy.size(), 64 / amount);
    EXPECT_TRUE(limit.try_take("bob", 64)) << amount;
  }
}

TEST(SharedLimit, ServesAHoldersWaitsInOrderAndOthersMeanwhile) {
  on_the_loop([] {
    SharedLimit limit("bytes", Unit::bytes, 10);
    limit.set_shared(true);
    Hold first = limit.take("ada", 6);
    std::vector<size_t> served;
    const auto wait_for = [&](size_t amount) {
      return Task([&, amount] {
        const Hold hold = limit.take_in_turn("ada", amount, CallScope());
        served.push_back(amount);
      });
    };
    Task large = wait_for(10), small = wait_for(1);
    tasks::yield();
    EXPECT_THAT(served, ::testing::IsEmpty());
    EXPECT_TRUE(limit.try_take("bob", 10));
    first = {};
    large.join();
    small.join();
    EXPECT_THAT(served, ::testing::ElementsAre(10U, 1U));
  });
}

TEST(SharedLimit, LetsTheNextGoWhenAWaitIsGivenUp) {
  on_the_loop([] {
    SharedLimit limit("bytes", Unit::bytes, 10);
    const Hold first = limit.take("ada", 6);
    CallScope patience;
    const Task large([&] { EXPECT_THROW(limit.take_in_turn("ada", 10, patience), Error); });
    const Task small([&] { EXPECT_TRUE(limit.take_in_turn("ada", 4, CallScope())); });
    tasks::yield();
    patience.cancel();
  });
}

TEST(Limits, GiveOneOfSeveralTokensTenThousandStreamsAndFiveThousandQuestions) {
  Limits limits;
  limits.set_shared(true);
  EXPECT_GE(take_all(limits.requests, "ada").size(), 10000U);
  EXPECT_GE(take_all(limits.background_calls, "ada").size(), 5000U);
}

TEST(Limits, NeverMakeASmallMessageWaitForLargeOnes) {
  Limits limits;
  const CallScope no_wait(Millis::zero());
  const MessageRoom largest = limits.room_for_message("ada", GatewaySettings().max_body_bytes, no_wait);
  EXPECT_THROW(limits.room_for_message("ada", max_small_message_bytes + 1, no_wait), Error);
  EXPECT_TRUE(limits.room_for_message("ada", max_small_message_bytes, no_wait));
}

TEST(UnsentReplies, DropsTheOldestOfATokenOverItsShareOnceTheirGraceIsOver) {
  SharedLimit limit("bytes", Unit::bytes, 10);
  limit.set_shared(true);
  UnsentReplies replies(limit);
  const Clock::time_point start;
  UnsentReplies::Entry others(replies, "bob", "bbbbb", start), oldest(replies, "ada", "123456", start),
      newest(replies, "ada", "abcdef", start);
  EXPECT_EQ(oldest.take(2), "12");
  replies.drop_excess(start + UnsentReplies::grace - Millis(1));
  EXPECT_EQ(oldest.take(2), "34");

  replies.drop_excess(start + UnsentReplies::grace);
  EXPECT_TRUE(oldest.was_dropped());
  EXPECT_EQ(oldest.take(2), "");
  EXPECT_EQ(newest.take(100), "abcdef");
  EXPECT_EQ(others.take(100), "bbbbb");
}

TEST(UnsentReplies, KeepsATokensOnlyReplyHoweverLarge) {
  SharedLimit limit("bytes", Unit::bytes, 2);
  UnsentReplies replies(limit);
  const UnsentReplies::Entry only(replies, "ada", "123456", {});
  replies.drop_excess(Clock::time_point() + std::chrono::hours(1));
  EXPECT_FALSE(only.was_dropped());
}

}  // namespace
}  // namespace tenon::gateway
