#include <fmt/core.h>

#include "admin/doctor/checks.hpp"
#include "host/setup/stale_grants.hpp"

namespace tenon::doctor {

void check_stores(const Environment& environment, Report& report) {
  const guard::GrantStore::Contents stored = guard::GrantStore(environment.state_directory() / "trust.json").read();
  if (stored.damage) {
    report.error("trust", *stored.damage,
                 stored.from_newer_release ? "Upgrade Tenon." : "Run `tenon review`, or restore the file.");
  }

  const guard::VaultStore vault(environment, /*seals_on_read=*/false);
  if (!report.attempt("vault", [&] { vault.check_key(); })) return;
  for (const std::string& entry : vault.entries_in("")) report.attempt("vault", [&] { vault.read(entry); });
}

void check_grants(const Context& context, const ServerSet& servers, Report& report) {
  for (const guard::Grant& grant : context.gate.grants().grants) {
    if (!is_stale(grant, context, servers)) continue;
    report.warning(grant.name, fmt::format("it has a stale grant: it is gone from {}", grant.origin),
                   fmt::format("Run `tenon untrust {}`.", grant.name));
  }
}

}  // namespace tenon::doctor
