#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "guard/fingerprinter.hpp"

namespace tenon::guard {

/// A Grant is a person's stored approval of one trust screen.
struct Grant {
  TrustScreen::Subject subject = TrustScreen::Subject::server;
  std::string name;
  std::string origin;
  std::string fingerprint;
  std::string granted_at;
  std::string profile;
  std::vector<Fact> facts;  ///< Kept so that a later screen can say what changed.

  bool is_about(const TrustFacts& current, const std::string& in_profile) const {
    return subject == current.subject && name == current.name && origin == current.origin && profile == in_profile;
  }
};

/// A GrantStore reads and writes the grants in trust.json. Several processes can use it at once.
class GrantStore {
 public:
  struct Contents {
    std::vector<Grant> grants;
    std::optional<std::string> damage;  ///< Why the file can't be used. There are no grants then.
    bool from_newer_release = false;
  };

  explicit GrantStore(std::filesystem::path file) : file_(std::move(file)) {}

  Contents read() const;

  /// Lets `edit` change the grants. A damaged file is set aside first, under another name.
  void update(const std::function<void(std::vector<Grant>&)>& edit) const;

 private:
  std::filesystem::path file_;
};

}  // namespace tenon::guard
