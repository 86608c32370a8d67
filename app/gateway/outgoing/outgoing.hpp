// Makes what servers send valid for the client's revision of MCP: results, errors, requests and notifications. Strict
// clients refuse a whole message for one invalid member.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <tenon/error.hpp>

#include "gateway/outgoing/rules.hpp"
#include "gateway/sessions/client.hpp"

namespace tenon::gateway::outgoing {

/// Describes where a result has come from, and where it goes.
struct Delivery {
  std::string_view revision;  ///< The client's.
  std::string_view method;
  View request_params;
  View implementation;             ///< The serverInfo.
  std::string_view passthrough;    ///< The one server that is passed through. Empty if all are merged.
  bool is_verbatim = false;        ///< The client and the server share an era, so only what is invalid may change.
  bool needs_plain_names = false;  ///< For the parameters of merged tools.
  std::function<void(const Omission&)> on_omission;
};

/// `result`, from a server of either era, made valid for the client. Throws if it can't be.
std::string result_for(const Delivery& delivery, std::string result);

/// `error`, with a code, a message, `data` and an HTTP status that are valid for the client.
/// `is_verbatim`: the client and the server share an era, so only what is invalid may change.
Error error_for(const Client& client, std::string_view method, bool is_verbatim, Error error);

/// Returns the params of a server's request for a client of that revision, which are empty if it has none.
/// Throws Status::invalid, for the server, if the request can't be made valid.
std::string request_params(std::string_view revision, std::string_view method, View params);

/// The same for a notification. Returns nothing if it is not to be sent.
std::optional<std::string> notification_params(std::string_view revision, std::string_view method, View params);

/// A merged tool's definition as a list would have it, for a result that shows it to a model.
std::string definition_for_models(std::string definition, const Agent& agent);

/// Clients refuse a result that does not match the output schema which they were given for the tool. If it can't be
/// made to match, it becomes an error result, which keeps all that the tool said as text.
std::string matching_output_schema(std::string result, View given_schema, std::string_view revision);

}  // namespace tenon::gateway::outgoing
