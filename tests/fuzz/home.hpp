#pragma once

#include "base/environment.hpp"
#include "support/scratch.hpp"

namespace tenon::fuzz {

/// The folder for targets whose parser takes a path.
inline const testing::Scratch& home() {
  static const testing::Scratch folder;
  return folder;
}

/// The environment of a user who has nothing outside home().
inline const Environment& home_environment() {
  static const Environment instance(
      {{"HOME", home().root()}, {"A", "a\"${A}"}, {"EMPTY", ""}, {"TENON_MAX_CONFIG_BYTES", "1000"}}, home().root());
  return instance;
}

}  // namespace tenon::fuzz
