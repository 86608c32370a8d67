#include "guard/grant_store.hpp"

#include <fmt/core.h>

#include <tenon/optional.hpp>

#include "base/files.hpp"
#include "os/path.hpp"

namespace tenon::guard {
namespace {

constexpr int64_t grant_format_version = 1;
constexpr size_t max_grant_store_bytes = size_t{64} << 20U;

Grant parse_grant(json::View stored) {
  Grant grant{stored["subject"].is("plugin") ? TrustScreen::Subject::plugin : TrustScreen::Subject::server,
              stored["name"].text(),
              stored["origin"].text(),
              stored["fingerprint"].text(),
              stored["granted_at"].text(),
              stored["profile"].text()};
  if (grant.name.empty() || grant.fingerprint.empty()) throw Error(Status::invalid, "a grant is incomplete");
  stored["facts"].each_item([&](json::View fact) {
    grant.facts.push_back({fact["label"].text(), fact["value"].text(), fact["digest"].text()});
  });
  return grant;
}

json::Object format_grant(const Grant& grant) {
  json::Array facts;
  for (const Fact& fact : grant.facts) {
    facts.add(json::Object()
                  .add("label", fact.label)
                  .add("value", fact.value)
                  .add_if(!fact.digest.empty(), "digest", fact.digest));
  }
  return json::Object()
      .add("subject", grant.subject == TrustScreen::Subject::plugin ? "plugin" : "server")
      .add("name", grant.name)
      .add("origin", grant.origin)
      .add("fingerprint", grant.fingerprint)
      .add("granted_at", grant.granted_at)
      .add_if(!grant.profile.empty(), "profile", grant.profile)
      .add("facts", facts);
}

}  // namespace

GrantStore::Contents GrantStore::read() const {
  Contents contents;
  try {
    const std::optional<std::string> text = files::read(file_, max_grant_store_bytes);
    if (!text) return contents;
    json::check(*text);
    const json::View stored(*text);
    const int64_t version = stored["version"].integer().value_or(0);
    if (version > grant_format_version) {
      return {{},
              fmt::format("the trust store {} is from a newer Tenon, so no stored grant counts", os::to_utf8(file_)),
              true};
    }
    if (version < 1 || !stored["grants"].is_array()) throw Error(Status::invalid, "it has no version or no grants");
    stored["grants"].each_item([&](json::View grant) { contents.grants.push_back(parse_grant(grant)); });
    return contents;
  } catch (const Error& error) {
    return {
        {},
        fmt::format("the trust store {} is corrupt, so no stored grant counts ({}); `tenon review` starts a new one",
                    os::to_utf8(file_), error.message)};
  }
}

void GrantStore::update(const std::function<void(std::vector<Grant>&)>& edit) const {
  const files::Lock lock(os::with_suffix(file_, ".lock"));
  Contents contents = read();
  if (contents.from_newer_release)
    throw Error(Status::invalid, engaged(contents.damage), "Upgrade Tenon.").at(Stage::trust);

  edit(contents.grants);
  json::Array grants;
  for (const Grant& grant : contents.grants) grants.add(format_grant(grant));
  const std::string text = json::Object().add("version", grant_format_version).add("grants", grants).take() + '\n';
  contents.damage ? files::replace_corrupt(file_, text) : files::replace(file_, text);
}

}  // namespace tenon::guard
