#pragma once

#include <string>
#include <vector>

namespace tenon::guard {

/// One line of something that a person judges.
struct Fact {
  std::string label;  ///< Unique among its fellows.
  std::string value;
  std::string digest;  ///< Of the real value, where `value` masks some of it.

  bool operator==(const Fact&) const = default;
};

/// One sentence for each fact that is new, changed or gone.
std::vector<std::string> changes_between(const std::vector<Fact>& before, const std::vector<Fact>& now);

}  // namespace tenon::guard
