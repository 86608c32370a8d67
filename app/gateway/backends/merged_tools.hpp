// The merged tools as a model gets them, in whichever mode they are offered.
#pragma once

#include "gateway/request.hpp"

namespace tenon::gateway {

/// The definition, as a client gets it.
std::string under_wire_name(const Tool& tool);
std::string under_wire_name(const Prompt& prompt);

RequestOptions lookup_options(const Request& request, Freshness freshness);

/// Throws only what the protocol has an error for. Any other failure is a result, which a model gets to see.
std::string call_merged_tool(const Request& request, const std::string& name, json::View arguments,
                             RequestOptions options);

/// The `arguments` of a call. Models often put an object of no fixed shape in quotes.
class CallArguments {
 public:
  /// `given` must outlive this. Throws unless it is an object, one in quotes, or missing.
  explicit CallArguments(json::View given);
  CallArguments(const CallArguments&) = delete;
  CallArguments& operator=(const CallArguments&) = delete;

  json::View object() const { return object_; }

 private:
  const std::string unquoted_;
  json::View object_;
};

}  // namespace tenon::gateway
