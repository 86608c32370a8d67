// Tools, and what calling one gives.
#pragma once

#include <string>
#include <tenon/error.hpp>
#include <tenon/json.hpp>
#include <tenon/misnamed_members.hpp>
#include <vector>

namespace tenon {

/// The name of a source of tools: a configured server, or a server of a plugin.
struct SourceName {
  std::string plugin;  ///< Empty for a configured server.
  std::string server;

  /// `files`, or `acme.tools:db`.
  std::string text() const { return plugin.empty() ? server : plugin + ':' + server; }
  bool operator==(const SourceName&) const = default;
};

/// A tool of a server, or a built-in tool.
struct Tool {
  SourceName source;
  std::string name;            ///< As its server calls it.
  std::string wire_name;       ///< For a model: matches [A-Za-z0-9_-]{1,64}, whatever other servers exist.
  std::string definition;      ///< The MCP Tool object, as the server sent it.
  bool read_only = false;      ///< The server says so, and is believed.
  bool destructive = false;    ///< The server says so explicitly.
  bool always_listed = false;  ///< By the server's `always_list`: a model sees it without searching.

  bool is_built_in() const { return source.server.empty(); }

  /// `files:read_file`, or a built-in's name.
  std::string id() const { return is_built_in() ? name : source.text() + ':' + name; }
  std::string description() const { return json::View(definition)["description"].text(); }
  json::View input_schema() const { return json::View(definition)["inputSchema"]; }
};

/// The tools of all servers, and the errors of those that failed. A server that fails costs only its own tools.
struct Catalog {
  std::vector<Tool> tools;
  std::vector<Error> errors;
};

struct SearchResult {
  std::vector<Tool> tools;            ///< The best comes first.
  std::vector<Error> errors;          ///< Of the servers that could not be searched.
  std::vector<std::string> unlisted;  ///< Under Freshness::stored, those that have never been listed.
};

/// The result of a tool call.
struct CallResult {
  std::string raw;  ///< The MCP result, exactly as the server sent it.

  static CallResult of_text(std::string_view text, bool is_error = false) {
    return {json::Object()
                .add("content", json::Array().add(json::Object().add("type", "text").add("text", text)))
                .add_if(is_error, "isError", true)
                .take()};
  }

  json::View view() const { return json::View(raw); }

  /// Whether the tool ran and reported a failure.
  bool is_error() const { return error_flag_of(view()).flag(); }

  /// The text blocks, with a line break between two.
  std::string text() const {
    std::string joined;
    view()["content"].each_item([&](json::View block) {
      if (!block["type"].is("text")) return;
      if (!joined.empty()) joined += '\n';
      joined += block["text"].text();
    });
    return joined;
  }
};

}  // namespace tenon
