#pragma once

#include <utility>

#include "guard/sanitizer.hpp"
#include "host/servers/server_set.hpp"

namespace tenon {

/// The filter between servers and the reader of one request's answer. It sanitises what a model will read, and passes
/// everything on unchanged for any other reader.
class OutputFilter {
 public:
  /// All must outlive this.
  OutputFilter(HostContext& context, const ServerSet& servers, const RequestOptions& options);

  /// Returns whether the reader is a client that shows MCP Apps, and so keeps from its model what is only for them.
  bool shows_apps() const;
  /// False for a tool that only an app may call, where a model would get it.
  bool may_use(const Tool& tool) const;
  /// Returns the longest tool name that the reader accepts.
  size_t max_name_length() const;

  std::string tool_result(const Server& server, const Tool& tool, std::string raw) const;

  using SanitizeMethod = std::string (guard::Sanitizer::*)(json::View);
  std::string result(SanitizeMethod sanitize, const Server& server, std::string_view subject, std::string raw) const;

  /// Filters the definition of a tool, prompt or resource.
  std::string definition(const SourceName& source, std::string raw) const;
  Tool tool(Tool listed) const;
  std::string text(const Server& server, std::string raw) const;
  Error failure(Error error, std::string_view subject = {}) const;

  /// Runs `work`, and passes any Error that it throws through failure().
  template <class Work>
  auto with_filtered_errors(std::string_view subject, Work&& work) const {
    try {
      return work();
    } catch (Error& error) {
      throw failure(std::move(error), subject);
    }
  }

  /// Returns the key of those who may read what is cut from this caller's results.
  static std::string owner_of(std::string_view profile, std::string_view caller);

 private:
  const config::Sanitize& settings_of(std::string_view server) const;
  guard::Sanitizer sanitizer(const std::string& server, std::string_view subject, bool is_for_app_too = false) const;
  /// Empty unless `result` asks a relayed client for input.
  std::string input_request_in(json::View result) const;

  HostContext& context_;
  const ServerSet& servers_;
  const RequestOptions& options_;
  const ClientNeeds* const needs_;  ///< Null unless it is a model behind a client that states them.
};

}  // namespace tenon
