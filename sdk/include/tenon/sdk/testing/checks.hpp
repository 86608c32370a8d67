// A minimal test runner, for testing with no framework. With one, run each Check in a test of its own: a failure is an
// exception.
#pragma once

#include <cstdio>
#include <functional>
#include <future>
#include <stdexcept>
#include <string>
#include <tenon/error.hpp>
#include <vector>

namespace tenon::sdk::testing {

/// A Check is one named test, which fails by throwing.
struct Check {
  std::string name;
  std::function<void()> run;
};
using Checks = std::vector<Check>;

/// `expectation` says what should be so.
inline void expect(bool holds, const std::string& expectation) {
  if (!holds) throw std::runtime_error("expected: " + expectation);
}

inline void expect_equal(std::string_view found, std::string_view wanted) {
  expect(found == wanted, std::string(wanted) + ", not " + std::string(found));
}

/// The Error that `action` has to throw.
inline Error failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::runtime_error("expected: a failure");
}

/// Runs `action(index)` on that many threads, and throws what any of them throws.
inline void at_once(int threads, const std::function<void(int)>& action) {
  std::vector<std::future<void>> running;
  for (int index = 0; index < threads; ++index) running.push_back(std::async(std::launch::async, action, index));
  for (std::future<void>& one : running) one.get();
}

/// Runs every check, prints a line for each, and returns an exit status for main().
inline int run(const Checks& checks) {
  int status = 0;
  for (const Check& check : checks) {
    try {
      check.run();
      std::printf("ok      %s\n", check.name.c_str());
    } catch (const std::exception& failure) {
      std::printf("FAILED  %s\n        %s\n", check.name.c_str(), failure.what());
      status = 1;
    }
    std::fflush(stdout);  // the next check may crash
  }
  return status;
}

}  // namespace tenon::sdk::testing
