#include "guard/audit_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <tenon/digest.hpp>

#include "base/files.hpp"
#include "base/time.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace tenon::guard {
namespace {

constexpr int64_t audit_format_version = 1;

}  // namespace

std::filesystem::path AuditLog::rotated(size_t age) const {
  return age == 0 ? settings_.path : os::to_path(fmt::format("{}.{}", os::to_utf8(settings_.path), age));
}

std::string AuditLog::new_id() const { return random_hex(8); }

void AuditLog::write(std::string_view event, json::View fields) const {
  write_ahead(event, fields, CallScope(std::chrono::seconds(1)));
}

void AuditLog::write_ahead(std::string_view event, json::View fields, Call call) const {
  if (!is_on()) return;
  try {
    const files::Lock lock(os::with_suffix(settings_.path, ".lock"), call);
    json::Object line;
    line.add("version", audit_format_version)
        .add("time", timestamp())
        .add("event", event)
        .add("profile", profile_)
        .add_members(fields);
    if (os::append_to_file(settings_.path, line.take() + '\n') >= settings_.max_bytes) rotate();
  } catch (const Error& error) {
    if (error.status == Status::cancelled) throw Error(error).before_it_ran();
    throw Error(Status::denied, "the audit log cannot be written: " + error.message,
                "Fix that, or change `audit.path`.")
        .before_it_ran();
  }
}

void AuditLog::rotate() const {
  size_t oldest = 1;
  while (oldest < settings_.keep && os::file_stamp(rotated(oldest))) ++oldest;
  for (size_t age = oldest; age > 0; --age) files::move(rotated(age - 1), rotated(age));
}

void AuditLog::read(const std::function<void(json::View line)>& take) const {
  if (!is_on())
    throw Error(Status::invalid, "there is no audit log", "Set `audit: {path: audit.jsonl}` in your config.")
        .at(Stage::config);
  std::vector<std::ifstream> opened;
  if (os::file_stamp(rotated(0)) || os::file_stamp(rotated(1))) {
    const files::Lock no_rotation(os::with_suffix(settings_.path, ".lock"));
    for (size_t age = 0; age == 0 || os::file_stamp(rotated(age)); ++age) opened.emplace_back(rotated(age));
  }
  std::reverse(opened.begin(), opened.end());
  for (std::ifstream& file : opened) {
    for (std::string line; std::getline(file, line);) {
      constexpr size_t any_accepted_depth = 2048;
      if (json::is_valid(line, any_accepted_depth)) take(json::View(line));
    }
  }
}

std::string with_secrets_masked(json::View value, const Redactor& known, std::string_view name) {
  if (value.is_string()) {
    const std::string text = value.text();
    return json::quote(names_a_secret(name) ? std::string(secret_mask)
                                            : known.apply(masked(text, secrets_in(name, text))));
  }
  if (names_a_secret(name) && !value.is_bool() && !value.is_null()) return json::quote(secret_mask);
  if (value.is_array()) {
    json::Array items;
    value.each_item([&](json::View item) {
      const std::string inner = with_secrets_masked(item, known);
      items.add(json::View(inner));
    });
    return items.take();
  }
  if (!value.is_object()) return std::string(value.raw());
  json::Object members;
  for (const auto& [key, member] : value.members()) {
    const std::string inner = with_secrets_masked(member, known, key);
    members.add(key, json::View(inner));
  }
  return members.take();
}

}  // namespace tenon::guard
