// When the gateway waits for a list, fetches it again and announces it. The tests supply the time.
#include "gateway/backends/list_state.hpp"

#include <gtest/gtest.h>

namespace tenon::gateway {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point noon(12h);

TEST(FetchPolicy, ListsShareTheDeadlineOfARunningFetch) {
  FetchPolicy policy;
  EXPECT_EQ(policy.deadline(noon, 5s, noon), noon + 5s);
  EXPECT_EQ(policy.deadline(noon, 5s, noon + 3s), noon + 5s);
  policy.missed();
  EXPECT_EQ(policy.deadline(noon, 20s, noon + 6s), noon + 20s) << "a more patient client may still be in time";
}

TEST(FetchPolicy, NoListWaitsForASlowServerAgainUntilItAnswers) {
  FetchPolicy policy;
  policy.missed();
  EXPECT_EQ(policy.deadline(noon + 9s, 5s, noon + 9s), noon + 9s);
  policy.failed(Status::unavailable, noon + 10s);
  EXPECT_EQ(policy.deadline(noon + 11s, 5s, noon + 12s), noon + 12s);
  EXPECT_TRUE(policy.succeeded());
  EXPECT_EQ(policy.deadline(noon + 20s, 5s, noon + 20s), noon + 25s);
  EXPECT_FALSE(policy.succeeded());
}

TEST(FetchPolicy, AQuickFailureIsWaitedForAgainButATimeOutIsNot) {
  FetchPolicy policy;
  policy.failed(Status::unavailable, noon);
  EXPECT_EQ(policy.deadline(noon + 1s, 5s, noon + 1s), noon + 6s);
  policy.failed(Status::timeout, noon + 2s);
  EXPECT_EQ(policy.deadline(noon + 3s, 5s, noon + 3s), noon + 3s);
}

TEST(FetchPolicy, RetriesBecomeRarerUpToAMinuteAndASuccessResetsThem) {
  FetchPolicy policy;
  Clock::time_point now = noon;
  for (const auto pause : {1s, 2s, 4s, 8s, 16s, 32s, 60s, 60s}) {
    policy.failed(Status::unavailable, now);
    now += pause;
    EXPECT_FALSE(policy.may_retry(now - 1ms));
    EXPECT_TRUE(policy.may_retry(now));
  }
  policy.succeeded();
  policy.failed(Status::unavailable, now);
  EXPECT_TRUE(policy.may_retry(now + 1s));
}

TEST(ShownList, OnlyADifferenceIsAnnounced) {
  ShownList list;
  list.shown(digest_of({"a", "b"}));
  EXPECT_FALSE(list.checked(digest_of({"a", "b"})));
  EXPECT_TRUE(list.checked(digest_of({"a"})));
  EXPECT_FALSE(list.checked(digest_of({"a"})));
  EXPECT_TRUE(list.checked(digest_of({})));
  EXPECT_TRUE(list.checked(left_out));
}

TEST(ShownList, AChangeThatOneClientSawFirstIsStillAnnouncedToTheOthers) {
  ShownList list;
  list.shown(digest_of({"old"}));
  list.shown(digest_of({"new"}));
  EXPECT_TRUE(list.checked(digest_of({"new"})));
  EXPECT_FALSE(list.checked(digest_of({"new"})));
}

TEST(ShownList, AListThatWasNeverShownIsAnnouncedOnce) {
  ShownList list;
  EXPECT_TRUE(list.checked(digest_of({})));
  EXPECT_FALSE(list.checked(digest_of({})));
}

}  // namespace
}  // namespace tenon::gateway
