// Gathers what a trust screen shows, which is exactly what its fingerprint covers.
#pragma once

#include <string>
#include <tenon/trust.hpp>
#include <vector>

#include "base/disk_cache.hpp"
#include "config/resolved_server.hpp"
#include "guard/facts.hpp"
#include "plugin/manifest.hpp"

namespace tenon::guard {

struct TrustFacts {
  TrustScreen::Subject subject = TrustScreen::Subject::server;
  std::string name;
  std::string origin;
  std::vector<Fact> facts;
  std::vector<std::string> notes;
  bool needs_trust = true;  ///< False for a URL that the user wrote, and for a shipped plugin.
  bool storable = true;

  std::string fingerprint() const;
};

class Fingerprinter {
 public:
  /// Both must outlive this.
  Fingerprinter(const Environment& environment, const DiskCache& cache) : environment_(environment), cache_(cache) {}

  TrustFacts examine(const config::Server& entry, const config::ResolvedServer& resolved) const;
  TrustFacts examine(const plugin::Manifest& manifest) const;

 private:
  void add_command(TrustFacts& trust_facts, const config::Server& entry, const config::ResolvedServer& resolved) const;
  void add_package(TrustFacts& trust_facts, const config::Server& entry) const;
  void add_network(TrustFacts& trust_facts, const config::Server& entry, const config::ResolvedServer& resolved) const;
  void add_hash(TrustFacts& trust_facts, std::string label, const std::filesystem::path& file) const;
  void add_folder(TrustFacts& trust_facts, const std::filesystem::path& folder) const;
  std::string hash_or_unreadable(TrustFacts& trust_facts, const std::filesystem::path& file) const;
  std::string hash_of(const std::filesystem::path& file) const;

  const Environment& environment_;
  const DiskCache& cache_;
};

/// A server's command line or URL as written, with secrets masked.
std::string target_of(const config::Server& entry);

}  // namespace tenon::guard
