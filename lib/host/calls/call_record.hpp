#pragma once

#include <string>

#include "host/servers/server.hpp"

namespace tenon {

/// What the audit log is told about one call. With no log, it does nothing.
class CallRecord {
 public:
  /// All must outlive this.
  CallRecord(const Context& context, std::string_view name, json::View arguments, std::string_view caller)
      : context_(context), arguments_(arguments), caller_(caller), tool_(name) {}

  /// `server` is null for a built-in.
  void concerns(const Tool& tool, Server* server);

  /// They are sent in place of those given, and must outlive this.
  void has_arguments(json::View arguments) { arguments_ = arguments; }

  /// Throws if it can't be written, and then the call must not run.
  void before_sending(std::string_view decision);

  void succeeded(const CallResult& result) const;
  /// For a call that was sent, and for one that a guard stopped.
  void failed(const Error& error) const;

 private:
  json::Object fields() const;
  json::Object& add_request(json::Object& line) const;
  void finish(std::string_view outcome, size_t result_bytes) const;
  void write_or_warn(std::string_view event, const json::Object& line) const;

  const Context& context_;
  json::View arguments_;
  const std::string_view caller_;
  std::string tool_;
  std::string source_;
  Server* server_ = nullptr;
  std::string id_;  ///< Joins the two lines of a call that was sent.
  std::string_view decision_;
  Clock::time_point sent_at_;
};

}  // namespace tenon
