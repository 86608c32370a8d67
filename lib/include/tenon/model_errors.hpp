// Errors in the form that a model may read.
#pragma once

#include <tenon/error.hpp>

namespace tenon {

/// Removes from an error all that says how to trust a server. A model that can edit files must not learn how to trust a
/// server in its user's place, so it is shown no fingerprint, trust screen or config key. RequestOptions::for_model
/// does this by itself.
inline Error without_trust_instructions(Error error) {
  const auto mentions = [&](std::string_view word) {
    return error.message.find(word) != std::string::npos || error.hint.find(word) != std::string::npos;
  };
  if (error.stage == Stage::config && error.status == Status::invalid && (mentions("'trusted'") || mentions("fp1:"))) {
    error.message = "the config has a mistake";
    error.hint = "Ask the user to run `tenon doctor` in a terminal.";
  }
  if (error.status != Status::untrusted) return error;
  error.hint = "Ask the user to run `tenon review` in a terminal.";
  error.detail.clear();
  return error;
}

}  // namespace tenon
