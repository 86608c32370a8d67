#include "gateway/outgoing/results.hpp"

#include <algorithm>
#include <array>
#include <tenon/mcp/protocol.hpp>
#include <tenon/text.hpp>

#include "gateway/outgoing/encodings.hpp"
#include "gateway/outgoing/result_shapes.hpp"

namespace tenon::gateway::outgoing {
namespace {

constexpr std::string_view errors_key = "dev.tenon/errors";

bool is_cacheable(std::string_view method) {
  return method == "server/discover" || method == "resources/read" || method.ends_with("/list");
}

/// The members that only the stateless era has.
struct EraMembers {
  explicit EraMembers(View result) {
    result.each_member([&](View key, View value) {
      if (key.is("resultType")) type = value;
      if (key.is("ttlMs")) ttl = value;
      if (key.is("cacheScope")) scope = value;
    });
  }

  View type, ttl, scope;
};

Edit lifetime(View value, Fitting& /*fitting*/) {
  return json::as_integer(value).then(value, [](View ms) { return ms.number() < 0.0 ? Edit::remove() : Edit(); });
}

/// Keeps what a server of the stateless era has said in its members.
Edit repair_era_members(View result, bool needs_lifetime, Fitting& fitting) {
  static constexpr std::array<std::string_view, 2> scopes{"private", "public"};
  static constexpr std::array meta{Member{mcp::meta::server_info, implementation}};
  static constexpr std::array members{required("resultType", identifier, R"("complete")"),
                                      Member{"_meta", object_of<meta>}, required("ttlMs", lifetime, "0"),
                                      required("cacheScope", one_of<scopes>, R"("private")")};
  return fit_object(result, std::span(members).first(needs_lifetime ? members.size() : 2), fitting);
}

/// Replaces those members with the gateway's own.
Edit translate_era_members(View result, const EraMembers& given, const Delivery& delivery, Fitting& fitting) {
  json::Object fitted;
  fitted.add_members(result, {"resultType", "ttlMs", "cacheScope", "_meta"});
  json::Object meta;
  meta.add_members(result["_meta"], {mcp::meta::server_info});
  if (delivery.revision == mcp::stateless_revision) {
    const Edit server = implementation(delivery.implementation, fitting);
    meta.add(mcp::meta::server_info, server.view(delivery.implementation));
    const bool is_complete = !given.type.is("input_required");
    fitted.add("resultType", is_complete ? "complete" : "input_required");
    // What a client gets depends on its token.
    if (is_complete && is_cacheable(delivery.method))
      fitted.add("ttlMs", std::max<int64_t>(0, given.ttl.integer().value_or(0))).add("cacheScope", "private");
  }
  return Edit::to(fitted.add_if(!meta.empty(), "_meta", meta).take());
}

Edit report_omissions(View result, const Delivery& delivery, const Fitting& fitting) {
  constexpr size_t most_reported = 100;
  if (fitting.omissions.empty()) return {};
  const View meta = result["_meta"];
  json::Array errors;
  meta[errors_key].each_item([&](View known) { errors.add(known); });
  for (const Omission& omission :
       std::span(fitting.omissions).first(std::min(fitting.omissions.size(), most_reported))) {
    if (delivery.on_omission) delivery.on_omission(omission);
    errors.add(json::Object()
                   .add_if(!delivery.passthrough.empty(), "server", delivery.passthrough)
                   .add("item", printable(omission.item))
                   .add("cause", printable(omission.cause)));
  }
  return json::set_member(result, "_meta", json::Object().add_members(meta, {errors_key}).add(errors_key, errors));
}

}  // namespace

std::string result_for(const Delivery& delivery, std::string result) {
  const View view(result);
  const bool is_stateless = delivery.revision == mcp::stateless_revision;
  // Between two of the handshake era, they are unknown members like any other.
  const EraMembers given(delivery.is_verbatim && !is_stateless ? View() : view);
  const bool asks = is_stateless && given.type.is("input_required");
  const bool is_extension =
      is_stateless && delivery.is_verbatim && !asks && given.type.is_string() && !given.type.is("complete");
  Fitting fitting{.revision = delivery.revision,
                  .is_merged = delivery.passthrough.empty(),
                  .request_params = delivery.request_params};

  Edit edit = asks ? fit_input_required(view, fitting) : fit_result(is_extension ? "" : delivery.method, view, fitting);
  if (edit.removes()) throw Error(Status::protocol, "the server's result is not valid MCP: " + fitting.cause);
  edit = std::move(edit)
             .then(view, [&](View fitted) { return report_omissions(fitted, delivery, fitting); })
             .then(view, [&](View fitted) {
               if (!is_stateless && !given.type && !given.ttl && !given.scope) return Edit();
               if (!delivery.is_verbatim) return translate_era_members(fitted, given, delivery, fitting);
               return repair_era_members(fitted, !asks && !is_extension && is_cacheable(delivery.method), fitting);
             });
  result = std::move(edit).take(std::move(result));
  if (fitting.is_merged) return result;  // the sanitiser has seen to its encoding
  return as_utf8(std::move(result));
}

}  // namespace tenon::gateway::outgoing
