#pragma once

#include <string>
#include <vector>

namespace tenon::guard {

/// A Fact is one labelled line that a person is asked to review, such as the command on a trust screen.
struct Fact {
  std::string label;  ///< Unique within one list of facts.
  std::string value;
  std::string digest;  ///< The hash of the real value, if `value` masks some of it.

  bool operator==(const Fact&) const = default;
};

/// Returns one sentence for each fact that is new, changed or gone.
std::vector<std::string> changes_between(const std::vector<Fact>& before, const std::vector<Fact>& now);

}  // namespace tenon::guard
