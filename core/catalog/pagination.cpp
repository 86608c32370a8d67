#include "catalog/pagination.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "mcp/protocol.hpp"

namespace tenon::catalog {
namespace {

Error past_limit(const ListKind& kind, size_t limit, std::string_view what, std::string_view setting) {
  return {Status::too_large, fmt::format("{} gives more than {} {} (limits.{})", kind.method, limit, what, setting),
          fmt::format("Raise limits.{} if that is to be expected.", setting)};
}

}  // namespace

Listing collect_pages(const ListKind& kind, const std::function<std::string(json::View)>& fetch,
                      const config::Limits& limits, Endpoint endpoint) {
  Listing listing{{}, forever};
  const auto warn = [&](std::string_view what) {
    endpoint.log(LogLevel::warning, fmt::format("{}: {}", kind.method, what));
  };
  std::unordered_set<std::string> seen;
  std::string params = "{}";
  size_t bytes = 0;

  for (size_t number = 1; number <= limits.max_pages; ++number) {
    std::string result;
    try {
      result = fetch(json::View(params));
    } catch (const Error& error) {
      if (number == 1 && mcp::code_of(error) == mcp::code::method_not_found) return {};
      if (number == 1 || error.status != Status::remote) throw;
      warn(fmt::format("page {} failed, so the list may be incomplete: {}", number, error.message));
      return {std::move(listing.items)};
    }
    const json::View page(result);
    listing.lifetime = std::clamp(Millis(page["ttlMs"].integer().value_or(0)), Millis::zero(), listing.lifetime);

    const size_t known = seen.size();
    size_t nameless = 0;
    page[kind.member].each_item([&](json::View item) {
      std::string identity = item[kind.identity].text();
      if (identity.empty()) ++nameless;
      if (identity.empty() || !seen.insert(std::move(identity)).second) return;
      if (seen.size() > limits.max_tools) throw past_limit(kind, limits.max_tools, "items", "max_tools");
      bytes += listing.items.emplace_back(item.raw()).size();
    });
    if (nameless > 0) warn(fmt::format("skipped {} without a {}", nameless, kind.identity));
    if (bytes / 4 > limits.max_message_bytes)
      throw past_limit(kind, limits.max_message_bytes * 4, "bytes", "max_message_bytes");

    const json::View cursor = page["nextCursor"];
    if (seen.size() == known && cursor && !cursor.is("")) {
      warn(fmt::format("page {} brought nothing new, so the list ends there", number));
    }
    if (!cursor || seen.size() == known) return listing;
    params = json::Object().add("cursor", cursor).take();
  }
  throw past_limit(kind, limits.max_pages, "pages", "max_pages");
}

}  // namespace tenon::catalog
