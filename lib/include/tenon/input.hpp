// The requests that a server may make of its client: elicitation, sampling and roots.
#pragma once

#include <string>
#include <tenon/call.hpp>
#include <tenon/json.hpp>

namespace tenon {

/// A question for a person. Borrowed until the handler returns.
struct Elicitation {
  std::string server;
  json::View params;  ///< As the server sent them.
  Call call;          ///< Cancelled when nobody waits for the answer any more. Its clock is stopped.

  std::string message() const { return params["message"].text(); }

  /// In URL mode the person is to visit url(), and nothing is filled in.
  bool wants_url() const { return params["mode"].is("url"); }
  std::string url() const { return params["url"].text(); }

  /// The form: a flat JSON Schema.
  json::View schema() const { return params["requestedSchema"]; }
};

struct ElicitationAnswer {
  enum class Action { accept, decline, cancel };

  Action action = Action::decline;
  std::string content = "{}";  ///< JSON. Fields that are left out get the form's defaults.
};

/// A request for a model's answer. Borrowed until the handler returns.
struct Sampling {
  std::string server;
  json::View params;  ///< Of `sampling/createMessage`.
  Call call;
};

/// A folder that a server may work in.
struct Root {
  std::string uri;  ///< file://...
  std::string name;
};

}  // namespace tenon
