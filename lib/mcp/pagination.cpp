#include "mcp/pagination.hpp"

#include <fmt/core.h>

#include <tenon/mcp/protocol.hpp>
#include <unordered_set>
#include <utility>

namespace tenon::mcp {
namespace {

constexpr size_t max_pages_without_new_items = 10;  // in a row

Error past_limit(const ListKind& kind, size_t limit, std::string_view what, std::string_view setting) {
  return {Status::too_large, fmt::format("{} gives more than {} {} (limits.{})", kind.method, limit, what, setting),
          fmt::format("Raise limits.{} if that is to be expected.", setting)};
}

/// Collects the items of a list's pages, without duplicates and within the limits.
class PageCollector {
 public:
  PageCollector(const ListKind& kind, const Limits& limits, Endpoint endpoint)
      : kind_(kind), limits_(limits), endpoint_(endpoint) {}

  /// Returns whether the page brought anything new.
  bool add(json::View page) {
    if (const std::optional<int64_t> ttl = page["ttlMs"].integer())
      listing.lifetime = std::clamp(Millis(*ttl), Millis::zero(), listing.lifetime.value_or(forever));
    const size_t known = seen_.size();
    size_t nameless = 0;
    each_listed(kind_, page, [&](json::View item) {
      std::string identity = item[kind_.identity].text();
      if (identity.empty()) ++nameless;
      if (identity.empty() || !seen_.insert(std::move(identity)).second) return;
      if (seen_.size() > limits_.max_tools) throw past_limit(kind_, limits_.max_tools, "items", "max_tools");
      bytes_ += listing.items.emplace_back(item.raw()).size();
    });
    if (nameless > 0) warn(fmt::format("skipped {} without a {}", nameless, kind_.identity));
    if (bytes_ / 4 > limits_.max_message_bytes)
      throw past_limit(kind_, limits_.max_message_bytes * 4, "bytes", "max_message_bytes");
    return seen_.size() > known;
  }

  void warn(std::string_view what) const {
    endpoint_.log(LogLevel::warning, fmt::format("{}: {}", kind_.method, what));
  }

  Listing listing;

 private:
  const ListKind& kind_;
  const Limits& limits_;
  Endpoint endpoint_;
  std::unordered_set<std::string> seen_;
  size_t bytes_ = 0;
};

/// After other failures the connection is gone, or nobody wants the list any more.
bool affects_only_its_page(const Error& error) {
  return error.status == Status::remote || error.status == Status::rejected || error.status == Status::timeout ||
         error.status == Status::protocol;
}

}  // namespace

void each_listed(const ListKind& kind, json::View page, const std::function<void(json::View)>& visit) {
  const json::View items = page[kind.member];
  items.each_item(visit);
  items.each_member([&](json::View /*index*/, json::View item) { visit(item); });
}

Listing collect_pages(const ListKind& kind, const std::function<std::string(json::View)>& fetch, const Limits& limits,
                      Endpoint endpoint) {
  PageCollector collector(kind, limits, endpoint);
  std::string params = "{}";
  size_t pages_without_new_items = 0;
  for (size_t number = 1; number <= limits.max_pages; ++number) {
    std::string page;
    try {
      page = fetch(json::View(params));
    } catch (const Error& error) {
      if (number == 1 && mcp::is_unknown_method(error)) return {};
      if (number == 1 || !affects_only_its_page(error)) throw;
      collector.warn(fmt::format("page {} failed, so the list may be incomplete: {}", number, error.message));
      return {std::move(collector.listing.items), Millis::zero()};
    }
    pages_without_new_items = collector.add(json::View(page)) ? 0 : pages_without_new_items + 1;
    const json::View cursor = json::View(page)["nextCursor"];
    if (!cursor || cursor.is_bool()) return std::move(collector.listing);
    const std::string previous = std::exchange(params, json::Object().add("cursor", cursor).take());
    // A server that filters its pages may leave one empty, but its cursor then moves on.
    const bool is_stuck = params == previous || cursor.is("") || number == limits.max_pages;
    if (pages_without_new_items >= (is_stuck ? 1 : max_pages_without_new_items)) {
      if (!cursor.is("")) collector.warn(fmt::format("page {} brought nothing new, so the list ends there", number));
      return std::move(collector.listing);
    }
  }
  throw past_limit(kind, limits.max_pages, "pages", "max_pages");
}

}  // namespace tenon::mcp
