#pragma once

#include <functional>
#include <string>
#include <tenon/call.hpp>
#include <tenon/json.hpp>

#include "base/secrets.hpp"
#include "config/config.hpp"

namespace tenon::guard {

/// An AuditLog writes one JSON line for each event, to files that rotate by size. Many threads and processes can use it
/// at once.
class AuditLog {
 public:
  /// `config` must outlive this.
  explicit AuditLog(const config::Config& config) : settings_(config.audit), profile_(config.profile) {}

  bool is_on() const { return !settings_.path.empty(); }
  bool wants_arguments() const { return settings_.arguments; }

  /// Writes `fields` with the version, time, event and profile added. Throws Status::denied if it can't.
  void write(std::string_view event, json::View fields) const;

  /// The same for a request that must not be sent unless its line is written. Gives up when `call` ends.
  void write_ahead(std::string_view event, json::View fields, Call call) const;

  /// Returns a new ID to join the lines of one call.
  std::string new_id() const;

  /// Calls `take` with every line, oldest first, across the rotated files.
  void read(const std::function<void(json::View line)>& take) const;

 private:
  std::filesystem::path rotated(size_t age) const;
  void rotate() const;

  const config::Audit& settings_;
  const std::string& profile_;
};

/// Returns `value` with its secrets masked: members whose names suggest a secret, and texts that `known` holds.
std::string with_secrets_masked(json::View value, const Redactor& known, std::string_view name = {});

}  // namespace tenon::guard
