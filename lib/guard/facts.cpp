#include "guard/facts.hpp"

#include <fmt/core.h>

#include <map>

namespace tenon::guard {

std::vector<std::string> changes_between(const std::vector<Fact>& before, const std::vector<Fact>& now) {
  std::map<std::string_view, const Fact*> old_facts;
  for (const Fact& fact : before) old_facts[fact.label] = &fact;

  std::vector<std::string> changes;
  for (const Fact& fact : now) {
    const auto old = old_facts.extract(fact.label);
    if (!old) {
      changes.push_back(fmt::format("{} is new: {}", fact.label, fact.value));
    } else if (old.mapped()->value != fact.value) {
      changes.push_back(fmt::format("{} changed from {} to {}", fact.label, old.mapped()->value, fact.value));
    } else if (*old.mapped() != fact) {
      changes.push_back(fmt::format("{} changed in its masked part", fact.label));
    }
  }
  for (const auto& [label, fact] : old_facts)
    changes.push_back(fmt::format("{} is gone: it was {}", label, fact->value));
  return changes;
}

}  // namespace tenon::guard
