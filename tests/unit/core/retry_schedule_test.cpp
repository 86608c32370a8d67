// When a reload that has failed is tried again. The tests supply the time.
#include "base/retry_schedule.hpp"

#include <gtest/gtest.h>

namespace tenon {
namespace {

TEST(RetrySchedule, NothingIsDueBeforeAnAttempt) { EXPECT_FALSE(RetrySchedule().take_due(Clock::time_point::max())); }

TEST(RetrySchedule, EachAttemptIsDueOnceAfterAPauseThatGrowsToTwoSeconds) {
  RetrySchedule schedule;
  Clock::time_point now;
  for (const int pause : {250, 500, 1000, 2000, 2000, 2000}) {
    schedule.attempted(now);
    now += Millis(pause);
    EXPECT_FALSE(schedule.take_due(now - Millis(1)));
    EXPECT_TRUE(schedule.take_due(now));
    EXPECT_FALSE(schedule.take_due(now));
  }
}

}  // namespace
}  // namespace tenon
