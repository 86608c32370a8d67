#pragma once

#include <utility>

#include "guard/sanitizer.hpp"
#include "host/server_set.hpp"

namespace tenon {

/// Whoever reads the answer to one request. A model gets it sanitised, and anyone else as it came.
class Audience {
 public:
  /// All must outlive this.
  Audience(Context& context, const ServerSet& servers, const RequestOptions& options)
      : context_(context), servers_(servers), options_(options) {}

  using Shape = std::string (guard::Sanitizer::*)(json::View);
  std::string result(Shape shape, const Server& server, std::string_view subject, std::string raw) const;

  /// Of a tool, prompt or resource.
  std::string definition(const SourceName& source, std::string raw) const;
  Tool tool(Tool listed) const;
  std::string text(const Server& server, std::string raw) const;
  Error failure(Error error, std::string_view subject = {}) const;

  /// Runs `work`, and prepares any failure.
  template <class Work>
  auto guarding(std::string_view subject, Work&& work) const {
    try {
      return work();
    } catch (Error& error) {
      throw failure(std::move(error), subject);
    }
  }

  /// Who may read what is cut from this caller's results.
  static std::string owner_of(std::string_view profile, std::string_view caller);

 private:
  const config::Sanitize& settings_of(std::string_view server) const;
  guard::Sanitizer sanitizer(const std::string& server, std::string_view subject) const;

  Context& context_;
  const ServerSet& servers_;
  const RequestOptions& options_;
};

}  // namespace tenon
