// Resources and prompts.
#pragma once

#include <optional>
#include <string>
#include <tenon/bridge.hpp>
#include <tenon/catalog.hpp>
#include <vector>

namespace tenon {

/// A resource or a resource template that a server lists.
struct Resource {
  SourceName source;
  std::string uri;         ///< For a template, its uriTemplate.
  std::string definition;  ///< The MCP object, as the server sent it.
};

struct ResourceCatalog {
  std::vector<Resource> resources;
  std::vector<Resource> templates;
  std::vector<Error> errors;
};

/// A prompt that a server lists.
struct Prompt {
  SourceName source;
  std::string name;
  std::string definition;  ///< The MCP object, as the server sent it.
  std::string wire_name;   ///< Made as a tool's is.

  /// `files:summarise`.
  std::string id() const { return source.text() + ':' + name; }
};

struct PromptCatalog {
  std::vector<Prompt> prompts;
  std::vector<Error> errors;
};

/// A request for the values that an argument of a prompt or a resource template may take.
struct CompletionQuery {
  enum class Of { prompt, resource_template };

  Of of = Of::prompt;
  std::string name;  ///< The prompt's own name, or the uriTemplate.
  std::string argument;
  std::string typed;  ///< The value so far.
  Pairs settled;      ///< Other arguments that have their values.
};

struct Completion {
  std::vector<std::string> values;
  bool has_more = false;
  std::optional<int64_t> total;
};

}  // namespace tenon
