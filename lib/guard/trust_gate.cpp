#include "guard/trust_gate.hpp"

#include <fmt/core.h>

#include "base/strings.hpp"
#include "base/time.hpp"
#include "os/path.hpp"

namespace tenon::guard {

TrustGate::TrustGate(const config::Config& config, const Environment& environment, const HostOptions& options,
                     const AuditLog& audit)
    : config_(config), audit_(audit), options_(options), store_(environment.state_directory() / "trust.json") {}

bool TrustGate::is_trusted(const TrustFacts& trust_facts, const GrantStore::Contents& stored) const {
  if (!trust_facts.needs_trust) return true;
  const std::string fingerprint = trust_facts.fingerprint();
  if (contains(config_.trusted, fingerprint)) return true;
  const auto covers_it = [&](const Grant& grant) { return grant.fingerprint == fingerprint; };
  if (std::any_of(stored.grants.begin(), stored.grants.end(), covers_it)) return true;
  const MutexLock lock(mutex_);
  return unstored_answers_.contains(fingerprint);
}

TrustScreen TrustGate::screen(const TrustFacts& trust_facts, const GrantStore::Contents& stored) const {
  TrustScreen screen{trust_facts.subject, trust_facts.name, trust_facts.origin};
  screen.fingerprint = trust_facts.fingerprint();
  for (const Fact& fact : trust_facts.facts) screen.facts.push_back({fact.label, fact.value});
  screen.notes = trust_facts.notes;
  if (stored.damage) screen.notes.push_back(*stored.damage);
  screen.storable = trust_facts.storable && options_.record;
  if (is_trusted(trust_facts, stored)) screen.trust = Trust::trusted;

  for (const Grant& grant : stored.grants) {
    if (!grant.is_about(trust_facts, config_.profile)) continue;
    screen.grant = {grant.fingerprint, grant.granted_at};
    if (screen.trust == Trust::trusted) break;
    screen.trust = Trust::changed;
    screen.changes = changes_between(grant.facts, trust_facts.facts);
  }
  return screen;
}

bool TrustGate::review(const TrustFacts& trust_facts, Call call) {
  const ClockPause pause(call);
  const auto turn = screens_.take(call);
  const TrustScreen shown = screen(trust_facts, store_.read());
  if (shown.trust == Trust::trusted) return true;
  const bool approved = options_.handlers.trust && options_.handlers.trust(shown);
  call.check();
  record_answer(trust_facts, approved);
  return approved;
}

void TrustGate::record_answer(const TrustFacts& trust_facts, bool approved) {
  const std::string fingerprint = trust_facts.fingerprint();
  audit_.write("trust", json::Object()
                            .add("source", trust_facts.name)
                            .add("decision", approved ? "granted" : "refused")
                            .add("fingerprint", fingerprint)
                            .view());
  if (!approved) return;

  if (trust_facts.storable && options_.record) {
    store_.update([&](std::vector<Grant>& grants) {
      std::erase_if(grants, [&](const Grant& grant) { return grant.is_about(trust_facts, config_.profile); });
      grants.push_back({trust_facts.subject, trust_facts.name, trust_facts.origin, fingerprint, timestamp(),
                        config_.profile, trust_facts.facts});
    });
  } else {
    const MutexLock lock(mutex_);
    unstored_answers_[fingerprint] = trust_facts.name;
  }
}

void TrustGate::require(const std::function<TrustFacts()>& examine, Call call) {
  for (;;) {
    const TrustFacts trust_facts = examine();
    if (is_trusted(trust_facts, {}) || is_trusted(trust_facts, store_.read())) return;
    const bool asks = call.is_attended() && options_.handlers.trust;
    if (!asks || !review(trust_facts, call)) throw refusal(trust_facts, asks);
  }
}

Error TrustGate::refusal(const TrustFacts& trust_facts, bool declined) const {
  const std::string what = fmt::format(
      "the {} '{}'", trust_facts.subject == TrustScreen::Subject::plugin ? "plugin" : "server", trust_facts.name);
  if (declined)
    return Error(Status::untrusted, what + " is not trusted: the answer was no").at(Stage::trust).before_it_ran();

  const TrustScreen shown = screen(trust_facts, store_.read());
  return Error(Status::untrusted,
               what + (shown.trust == Trust::changed ? " is not trusted: it has changed" : " is not trusted"),
               fmt::format("{}, or add this to {}:\n  trusted: [\"{}\"]",
                           trust_facts.storable
                               ? "Run `tenon review` in a terminal"
                               : "Run this command in a terminal (`tenon review` cannot store this answer)",
                           os::to_utf8(config_.user_file), shown.fingerprint))
      .at(Stage::trust)
      .before_it_ran()
      .with_detail(to_text(shown));
}

size_t TrustGate::revoke(const std::function<bool(const std::string&)>& matches) {
  {
    const MutexLock lock(mutex_);
    std::erase_if(unstored_answers_, [&](const auto& answer) { return matches(answer.second); });
  }
  std::vector<Grant> dropped;
  store_.update([&](std::vector<Grant>& grants) {
    const auto is_dropped = [&](const Grant& grant) { return matches(grant.name); };
    std::copy_if(grants.begin(), grants.end(), std::back_inserter(dropped), is_dropped);
    std::erase_if(grants, is_dropped);
  });
  // Afterwards, so that a full disk can't keep trust from being withdrawn.
  for (const Grant& grant : dropped) {
    audit_.write("trust", json::Object()
                              .add("source", grant.name)
                              .add("decision", "revoked")
                              .add("fingerprint", grant.fingerprint)
                              .view());
  }
  return dropped.size();
}

}  // namespace tenon::guard
