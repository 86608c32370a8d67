#include "gateway/outgoing/results.hpp"

#include <tenon/mcp/protocol.hpp>

namespace tenon::gateway {
namespace {

bool is_cacheable(std::string_view method) {
  return method == "server/discover" || method == "resources/read" || method.ends_with("/list");
}

/// The members that only the stateless era has, and `_meta`.
struct EraMembers {
  explicit EraMembers(json::View result) {
    result.each_member([&](json::View key, json::View value) {
      if (key.is("resultType")) type = value;
      if (key.is("ttlMs")) ttl = value;
      if (key.is("cacheScope")) scope = value;
      if (key.is("_meta")) meta = value;
    });
  }

  json::View type, ttl, scope, meta;
};

}  // namespace

std::string result_for(const Client& client, std::string_view method, std::string result, json::View implementation) {
  const json::View view(result);
  const EraMembers given(view);
  if (!client.is_stateless() && !given.type && !given.ttl && !given.scope) return result;

  json::Object fitted;
  fitted.add_members(view, {"resultType", "ttlMs", "cacheScope", "_meta"});
  json::Object meta;
  meta.add_members(given.meta, {mcp::meta::server_info});
  if (client.is_stateless()) {
    meta.add(mcp::meta::server_info, implementation);
    const bool is_complete = !given.type.is("input_required");
    fitted.add("resultType", is_complete ? "complete" : "input_required");
    // What a client gets depends on its token.
    if (is_complete && is_cacheable(method))
      fitted.add("ttlMs", std::max<int64_t>(0, given.ttl.integer().value_or(0))).add("cacheScope", "private");
  }
  return fitted.add_if(!meta.empty(), "_meta", meta).take();
}

Error error_for(const Client& client, std::string_view method, Error error) {
  const std::optional<int64_t> code = mcp::code_of(error);
  if (!client.is_stateless()) error.http_status = 0;
  const bool is_missing_resource =
      code == mcp::code::resource_not_found || (code == mcp::code::invalid_params && method == "resources/read");
  if (!is_missing_resource) return error;
  error.detail = json::Object()
                     .add("code", client.is_stateless() ? mcp::code::invalid_params : mcp::code::resource_not_found)
                     .add_members(json::View(error.detail), {"code"})
                     .take();
  return error;
}

}  // namespace tenon::gateway
