#include "host/servers/outcome_record.hpp"

#include <gtest/gtest.h>

namespace tenon {
namespace {

class OutcomeRecordTest : public ::testing::Test {
 protected:
  static Error refused() { return Error(Status::unavailable, "refused").at(Stage::connect); }
  static Error signed_out() { return Error(Status::auth_required, "sign in").with_detail("https://sign.in/"); }
  static Verdict verdict_on_http(Status status, int http) {
    return verdict_on(Error(status, "").with_detail({}, http));
  }

  std::string failure(bool is_connected = false) const {
    const std::optional<Error> error = record_.failure(now_, is_connected);
    return error ? error->message : "";
  }

  /// Advances the clock to the next check, and returns the seconds until it. Zero if none comes within an hour.
  int seconds_to_check() {
    for (int seconds = 1; seconds <= 3600; ++seconds) {
      now_ += std::chrono::seconds(1);
      if (record_.begin_check(now_)) return seconds;
    }
    return 0;
  }

  OutcomeRecord record_;
  Clock::time_point now_;
};

TEST_F(OutcomeRecordTest, KeepsAFailureUntilTheNextAnswer) {
  EXPECT_EQ(failure(), "");
  record_.failed(refused(), now_);
  record_.failed(Error(Status::cancelled, "cancelled"), now_);
  EXPECT_EQ(failure(), "refused");
  record_.answered();
  EXPECT_EQ(failure(), "");
  EXPECT_EQ(record_.answers(), 1U);
  EXPECT_EQ(seconds_to_check(), 0);
}

TEST_F(OutcomeRecordTest, ForgetsAFaultOnlyWhereTheServerWouldNotPassForConnected) {
  record_.failed(refused(), now_);
  now_ += OutcomeRecord::fault_lifetime;
  EXPECT_EQ(failure(), "refused");
  now_ += Millis(1);
  EXPECT_EQ(failure(), "");
  EXPECT_EQ(failure(/*is_connected=*/true), "refused");
  record_.failed(refused(), now_);
  EXPECT_EQ(failure(), "refused");
}

TEST_F(OutcomeRecordTest, NeitherForgetsNorChecksWhatAPersonMustMend) {
  for (const Error& error : {signed_out(), Error(Status::untrusted, "untrusted").at(Stage::trust)}) {
    record_.failed(refused(), now_);
    record_.failed(error, now_);
    record_.ask_for_check(now_);
    EXPECT_EQ(seconds_to_check(), 0);
    EXPECT_EQ(failure(), error.message);
  }
}

TEST_F(OutcomeRecordTest, ChecksAtGrowingIntervalsUntilAnAnswer) {
  for (const int pause : {2, 4, 8, 16, 30, 30}) {
    record_.failed(refused(), now_);
    EXPECT_EQ(seconds_to_check(), pause);
  }
  record_.answered();
  record_.failed(refused(), now_);
  EXPECT_EQ(seconds_to_check(), 2);
}

TEST_F(OutcomeRecordTest, ChecksOnRequestWithoutShowingAFailure) {
  record_.ask_for_check(now_);
  EXPECT_EQ(failure(), "");
  EXPECT_TRUE(record_.begin_check(now_));
  EXPECT_FALSE(record_.begin_check(now_));
  record_.answered();
  EXPECT_EQ(seconds_to_check(), 0);
}

TEST_F(OutcomeRecordTest, BlamesTheServerOnlyForWhatNoOneRequestCauses) {
  EXPECT_EQ(verdict_on(refused()), Verdict::failed);
  EXPECT_EQ(verdict_on(signed_out()), Verdict::failed);
  EXPECT_EQ(verdict_on_http(Status::rejected, 503), Verdict::failed);
  EXPECT_EQ(verdict_on_http(Status::remote, 503), Verdict::failed);
  EXPECT_EQ(verdict_on_http(Status::remote, 0), Verdict::answered);
  EXPECT_EQ(verdict_on_http(Status::auth_required, 403), Verdict::unrelated);
  for (const int http : {404, 500, 504}) EXPECT_EQ(verdict_on_http(Status::rejected, http), Verdict::doubtful) << http;
  for (const int http : {400, 413, 429}) EXPECT_EQ(verdict_on_http(Status::rejected, http), Verdict::unrelated) << http;
  for (const Status status : {Status::timeout, Status::unavailable, Status::protocol})
    EXPECT_EQ(verdict_on(Error(status, "")), Verdict::doubtful);
  for (const Status status : {Status::cancelled, Status::denied, Status::too_large, Status::invalid})
    EXPECT_EQ(verdict_on(Error(status, "")), Verdict::unrelated);
}

}  // namespace
}  // namespace tenon
