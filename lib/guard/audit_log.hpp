#pragma once

#include <functional>
#include <string>
#include <tenon/json.hpp>

#include "base/secrets.hpp"
#include "config/config.hpp"

namespace tenon::guard {

/// One JSON line for each event, in files that rotate by size. Safe with many threads and processes.
class AuditLog {
 public:
  /// `config` must outlive this.
  explicit AuditLog(const config::Config& config) : settings_(config.audit), profile_(config.profile) {}

  bool is_on() const { return !settings_.path.empty(); }
  bool wants_arguments() const { return settings_.arguments; }

  /// Adds version, time, event and profile to `fields`. Throws Status::denied if it can't be written.
  void write(std::string_view event, json::View fields) const;

  /// Every line, oldest first, across the rotated files.
  void read(const std::function<void(json::View line)>& take) const;

 private:
  std::filesystem::path rotated(size_t age) const;
  void rotate() const;

  const config::Audit& settings_;
  const std::string& profile_;
};

/// `value` with the secrets masked that its members' names point to, or that `known` holds.
std::string with_secrets_masked(json::View value, const Redactor& known, std::string_view name = {});

}  // namespace tenon::guard
