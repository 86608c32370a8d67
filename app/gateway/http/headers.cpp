#include "gateway/http/headers.hpp"

#include <algorithm>
#include <tenon/text.hpp>

#include "gateway/errors.hpp"
#include "gateway/request.hpp"

namespace tenon::gateway {
namespace {

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Removes the first item from a list, and returns it.
std::string_view take_item(std::string_view& list, char separator) {
  const std::string_view item = list.substr(0, list.find(separator));
  list.remove_prefix(std::min(item.size() + 1, list.size()));
  return without_blanks(item);
}

bool has_zero_weight(std::string_view parameters) {
  while (!parameters.empty()) {
    const std::string_view parameter = take_item(parameters, ';');
    if (equal_ignoring_case(parameter.substr(0, 2), "q="))
      return parameter.find_first_not_of("0.", 2) == std::string_view::npos;
  }
  return false;
}

/// What the items of Accept say of one media type. One that names it outweighs any wildcard.
struct Acceptance {
  std::string_view type;
  std::string_view family;
  bool is_named = false;
  bool is_allowed = false;

  void read(std::string_view item) {
    const std::string_view range = take_item(item, ';');
    const bool names_it = equal_ignoring_case(range, type);
    if (names_it || (!is_named && (range == "*/*" || equal_ignoring_case(range, family))))
      is_allowed = !has_zero_weight(item);
    is_named = is_named || names_it;
  }
};

// A web page may post other types, or none, without asking first. It must ask before it sends Authorization.
bool declares_json(const HttpExchange& exchange) {
  std::string_view list = exchange.header("Content-Type");
  if (list.empty()) return !exchange.header("Authorization").empty();
  std::string_view first = take_item(list, ',');
  const std::string_view type = take_item(first, ';');
  return equal_ignoring_case(type, "application/json") || equal_ignoring_case(type, "application/json-rpc");
}

}  // namespace

AcceptedTypes::AcceptedTypes(const HttpExchange& exchange) {
  Acceptance of_json{"application/json", "application/*"};
  Acceptance of_events{"text/event-stream", "text/*"};
  bool says_nothing = true;
  for (const auto& [name, value] : exchange.headers()) {
    if (!equal_ignoring_case(name, "Accept")) continue;
    for (std::string_view list = value; !list.empty();) {
      const std::string_view item = take_item(list, ',');
      of_json.read(item);
      of_events.read(item);
      says_nothing = false;
    }
  }
  json = says_nothing || of_json.is_allowed;
  events = says_nothing || of_events.is_allowed;
  names_events = events && of_events.is_named;
}

std::string_view single_header(const HttpExchange& exchange, std::string_view name) {
  const std::string_view whole = exchange.header(name);
  std::string_view rest = whole;
  const std::string_view first = take_item(rest, ',');
  while (!rest.empty()) {
    if (take_item(rest, ',') != first) return whole;
  }
  return first;
}

json::View json_body(const HttpExchange& exchange) {
  if (!declares_json(exchange))
    throw invalid_request("the Content-Type must be application/json", http_status::unsupported_media_type);
  return parse_message(exchange.body());
}

Pairs trace_headers(const HttpExchange& exchange) {
  Pairs trace;
  for (const std::string_view name : trace_keys) {
    if (const std::string_view value = exchange.header(name); !value.empty())
      trace.emplace_back(name, printable(value));
  }
  return trace;
}

}  // namespace tenon::gateway
