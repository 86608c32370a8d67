// Fetching all the pages of an MCP list.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <tenon/call.hpp>
#include <tenon/endpoint.hpp>
#include <vector>

#include "base/limits.hpp"

namespace tenon::mcp {

/// One of MCP's paginated lists.
struct ListKind {
  std::string_view method;
  std::string_view member;    ///< Holds the items in a result.
  std::string_view identity;  ///< Tells two items apart.
  std::string_view capability;
};

inline constexpr ListKind tool_list{"tools/list", "tools", "name", "tools"};
inline constexpr ListKind resource_list{"resources/list", "resources", "uri", "resources"};
inline constexpr ListKind template_list{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources"};
inline constexpr ListKind prompt_list{"prompts/list", "prompts", "name", "prompts"};

/// The items of all the pages of a list.
struct Listing {
  std::vector<std::string> items;  ///< As JSON.
  std::optional<Millis> lifetime;  ///< How long the server says that it stays fresh.
};

/// Visits the items of a page. PHP writes a list from which an item was removed as an object, and that counts too.
void each_listed(const ListKind& kind, json::View page, const std::function<void(json::View)>& visit);

/// Follows the cursors to the end. `fetch` takes a page's params. If the pages stop bringing anything new, or
/// one is refused, what came before is kept, with a warning.
Listing collect_pages(const ListKind& kind, const std::function<std::string(json::View)>& fetch, const Limits& limits,
                      Endpoint endpoint);

}  // namespace tenon::mcp
