#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "guard/vault_cipher.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace tenon::guard {

/// Sign-ins and named secrets, each in a private file of its own, encrypted if the user has a key.
/// Safe with many threads and processes. A wrong key is an error, and changes nothing.
class VaultStore {
 public:
  /// Touches no file. `environment` must outlive this.
  explicit VaultStore(const Environment& environment)
      : environment_(environment), folder_(environment.state_directory() / "vault") {}

  /// The entry for the sign-in at `url`, named so that a person can find it. `project` may be empty.
  static std::string sign_in_entry(const std::string& url, const std::string& profile,
                                   const std::filesystem::path& project);

  /// The entry for one of the application's own records.
  static std::string record_entry(const std::string& name);

  bool has(const std::string& entry) const;
  /// Changes when the entry does. Empty if there is none.
  std::string stamp(const std::string& entry) const;
  /// JSON, or nothing.
  std::optional<std::string> read(const std::string& entry) const;
  void write(const std::string& entry, json::View value) const;
  bool erase(const std::string& entry) const;
  std::unique_ptr<files::Lock> lock(const std::string& entry, Call call) const;

  std::optional<std::string> secret(const std::string& name) const;
  void set_secret(const std::string& name, std::string_view value) const;
  bool remove_secret(const std::string& name) const;
  std::vector<std::string> secret_names() const;

 private:
  struct Sealing {
    std::unique_ptr<VaultCipher> cipher;  ///< Null without a key.
    std::string salt;
  };

  /// Checks the key against the vault, and with a first key encrypts all that is there.
  std::shared_ptr<const Sealing> sealing() const;
  std::string user_key() const;
  void seal_plain_entries(const Sealing& sealing) const;
  std::vector<std::string> entries_in(std::string_view group) const;

  std::filesystem::path file_of(const std::string& entry) const { return folder_ / (entry + ".json"); }
  std::optional<std::string> load(const std::string& entry) const;
  void save(const std::string& entry, json::View value, const Sealing& sealing) const;

  const Environment& environment_;
  const std::filesystem::path folder_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Sealing> sealing_;  ///< Kept only with a key.
};

}  // namespace tenon::guard
