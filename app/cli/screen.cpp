#include "cli/screen.hpp"

#include <fmt/core.h>

#include "cli/layout.hpp"

namespace tenon::cli {

json::Object screen_json(const TrustScreen& screen) {
  json::Array facts;
  for (const TrustScreen::Fact& fact : screen.facts)
    facts.add(json::Object().add("label", fact.label).add("value", fact.value));
  json::Object object = json::Object()
                            .add("name", screen.name)
                            .add("fingerprint", screen.fingerprint)
                            .add("trust", to_string(screen.trust))
                            .add("origin", screen.origin)
                            .add("facts", facts)
                            .add("notes", screen.notes)
                            .add("changes", screen.changes);
  if (!screen.grant) return object.add("grant", nullptr);
  return object.add(
      "grant",
      json::Object().add("fingerprint", screen.grant->fingerprint).add("granted_at", screen.grant->granted_at));
}

std::string screen_with_grant(const TrustScreen& screen) {
  const std::string grant = screen.grant ? screen.grant->fingerprint + ", given " + screen.grant->granted_at : "none";
  return fmt::format("{}\nRecorded grant: {}\n", to_text(screen), one_line(grant));
}

}  // namespace tenon::cli
