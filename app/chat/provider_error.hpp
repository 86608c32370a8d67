// Reads a model provider's errors: what they say, and whether to try again.
#pragma once

#include <optional>
#include <tenon/json.hpp>
#include <tenon/model.hpp>

namespace tenon::chat {

/// An error that a model's provider has reported.
struct ProviderError : Error {
  using Error::Error;

  std::string member;           ///< Of the request, if the provider names one.
  bool is_transient = false;    ///< The same request may succeed later.
  std::optional<Millis> pause;  ///< How much later, if the provider says.
};

/// Reads the error in a response whose status is no success.
ProviderError error_in_response(const ModelConnection& connection, const HttpResponse& response, std::string_view body);

/// Reads the error in an event or an answer that came with status 200. Nothing if it holds none.
std::optional<ProviderError> error_in_event(const ModelConnection& connection, std::string_view type, json::View event);

}  // namespace tenon::chat
