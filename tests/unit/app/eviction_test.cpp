#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <tenon/eviction.hpp>
#include <vector>

namespace tenon {
namespace {

TEST(SlotUsage, TheLongestIdleOfTheLargestHolderGivesWay) {
  using std::chrono::seconds;
  const std::vector<SlotUsage> holders{{"ada", seconds(9)}, {"bob", seconds(1)}, {"bob", seconds(2)}, {"bob", {}}};
  for (const char* user : {"ada", "bob", "eve"}) EXPECT_EQ(choose_evicted(holders, user), 2U) << user;
  EXPECT_EQ(choose_evicted(std::span(holders).first(1), "ada"), 0U);
  EXPECT_EQ(choose_evicted(std::span(holders).first(2), "eve"), std::nullopt);
  EXPECT_EQ(choose_evicted(std::span(holders).last(1), "bob"), std::nullopt);
}

TEST(SlotUsage, NobodyLosesAPlaceInUseOrEndsUpBehindTheNewcomer) {
  std::mt19937 random(1);
  const auto any_user = [&] { return std::to_string(random() % 3); };
  for (int round = 0; round < 2000; ++round) {
    std::vector<SlotUsage> holders(random() % 8);
    for (SlotUsage& holder : holders) holder = {any_user(), std::chrono::seconds(random() % 3)};
    const std::string user = any_user();
    const std::optional<size_t> chosen = choose_evicted(holders, user);
    if (!chosen) {
      for (const SlotUsage& holder : holders) ASSERT_TRUE(holder.user != user || holder.idle.count() == 0);
      continue;
    }
    const SlotUsage displaced = holders[*chosen];
    holders[*chosen].user = user;
    ASSERT_GT(displaced.idle.count(), 0);
    ASSERT_GE(std::ranges::count(holders, displaced.user, &SlotUsage::user),
              std::ranges::count(holders, user, &SlotUsage::user));
  }
}

}  // namespace
}  // namespace tenon
