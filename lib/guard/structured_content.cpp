#include "guard/structured_content.hpp"

#include <algorithm>
#include <string>
#include <tenon/json/canonical.hpp>
#include <unordered_set>
#include <vector>

namespace tenon::guard {
namespace {

/// All that the blocks of a result say, each in one spelling.
class BlockValues {
 public:
  explicit BlockValues(json::View content) {
    content.each_item([&](json::View block) {
      values_.insert(json::canonical(block));
      std::string text = block["text"].text();
      if (json::is_valid(text)) values_.insert(json::canonical(json::View(text)));
      values_.insert(std::move(text));
    });
  }

  bool cover(json::View value, int depth) const {
    if (values_.contains(value.is_string() ? value.text() : json::canonical(value))) return true;
    if (depth == 0) return false;
    const auto is_covered = [&](json::View part) { return cover(part, depth - 1); };
    if (value.is_array()) return !value.items().empty() && std::ranges::all_of(value.items(), is_covered);
    const std::vector<json::Member> members = value.members();
    return value.is_object() && (members.empty() || (members.size() == 1 && is_covered(members.front().value)));
  }

 private:
  std::unordered_set<std::string> values_;
};

}  // namespace

bool content_repeats_structured(json::View result) {
  constexpr int deepest_wrapping = 2;  // a member, and a list in it
  return result["content"].raw().size() > 2 &&
         BlockValues(result["content"]).cover(result["structuredContent"], deepest_wrapping);
}

}  // namespace tenon::guard
