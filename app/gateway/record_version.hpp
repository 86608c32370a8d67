// The version of the records that the command keeps in the vault.
#pragma once

#include <fmt/core.h>

#include <tenon/error.hpp>
#include <tenon/json.hpp>

namespace tenon::gateway {

constexpr int64_t record_version = 1;

/// Throws unless the record is missing or of our version, so that a newer one is neither misread nor replaced.
inline void require_known_version(std::string_view name, json::View record) {
  if (!record || record["version"].integer() == record_version) return;
  throw Error(Status::unsupported, fmt::format("the vault's record {} is damaged, or from a newer Tenon", name),
              "upgrade Tenon");
}

}  // namespace tenon::gateway
