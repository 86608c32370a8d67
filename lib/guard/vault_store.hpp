#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tenon/mutex.hpp>
#include <tenon/task.hpp>
#include <vector>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "guard/vault_cipher.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace tenon::guard {

/// A VaultStore keeps sign-ins and named secrets, each in a private file of its own, encrypted if the user has a key.
/// Many threads and processes can use it at once. A wrong key is an error, and changes nothing.
class VaultStore {
 public:
  struct WriteOptions {
    std::string first_notes;           ///< For an entry that is new. One that exists keeps its notes.
    os::ReservedFile* room = nullptr;  ///< From reserve().
  };

  /// The constructor touches no file. `environment` must outlive this. When the user first sets a key, the existing
  /// entries are encrypted at the next use, or without `encrypts_on_read` only at the next change.
  explicit VaultStore(const Environment& environment, bool encrypts_on_read = true)
      : environment_(environment),
        folder_(environment.state_directory() / "vault"),
        encrypts_on_read_(encrypts_on_read) {}

  /// The entry for the sign-in at `url`, named so that a person can find it. `project` may be empty.
  /// Without `server` it is the name that the first release gave.
  static std::string sign_in_entry(const std::string& url, const std::string& profile,
                                   const std::filesystem::path& project, const std::string& server = {});

  /// The entry for one of the application's own records.
  static std::string record_entry(const std::string& name);

  /// Where the key is looked for if TENON_VAULT_KEY is not set.
  std::filesystem::path key_file() const;
  /// Throws if the key is missing or wrong.
  void check_key() const { encryption(encrypts_on_read_); }

  /// Lists the entries in `group`, which is a folder such as "secrets", or empty for all.
  std::vector<std::string> entries_in(std::string_view group) const;
  bool has(const std::string& entry) const;
  /// Returns a text that changes whenever the entry does. It is empty if there is no such entry.
  std::string stamp(const std::string& entry) const;
  /// Returns the entry's JSON value, or nothing if there is no such entry.
  std::optional<std::string> read(const std::string& entry) const;
  void write(const std::string& entry, json::View value) const { write(entry, value, WriteOptions()); }
  void write(const std::string& entry, json::View value, const WriteOptions& options) const;
  /// Reserves disk space for the next write of an existing entry. The caller must hold the entry's lock.
  std::unique_ptr<os::ReservedFile> reserve(const std::string& entry) const;
  bool erase(const std::string& entry) const;
  std::unique_ptr<files::Lock> lock(const std::string& entry) const;
  std::unique_ptr<files::Lock> lock(const std::string& entry, Call call) const;

  /// Returns the entry's notes: a JSON object beside the value that is never encrypted, so it needs no key. Returns
  /// nothing if there is no such entry.
  std::optional<std::string> notes(const std::string& entry) const;
  /// Does nothing if there is no such entry.
  void change_notes(const std::string& entry, const std::function<std::string(json::View)>& change) const;

  std::optional<std::string> secret(const std::string& name) const;
  void set_secret(const std::string& name, std::string_view value) const;
  bool remove_secret(const std::string& name) const;
  std::vector<std::string> secret_names() const;

 private:
  struct Encryption {
    std::unique_ptr<VaultCipher> cipher;  ///< Null without a key.
    std::string salt;
    bool is_applied = true;  ///< False if a key has just been set, and the entries are not encrypted yet.
  };

  /// Checks the key against the vault. If the key is new and it `may_write`, it encrypts all existing entries.
  std::shared_ptr<const Encryption> encryption(bool may_write) const;
  std::shared_ptr<const Encryption> known_encryption() const;
  std::shared_ptr<const Encryption> apply_key(std::string key, bool holds_vault_lock) const;
  std::string user_key() const;
  void encrypt_plain_entries(const Encryption& encryption) const;

  std::filesystem::path file_of(const std::string& entry) const { return folder_ / (os::to_path(entry + ".json")); }
  std::filesystem::path lock_file_of(const std::string& entry) const;
  std::optional<std::string> load(const std::string& entry) const;
  void save(const std::string& entry, json::View value, json::View notes, const Encryption& encryption,
            os::ReservedFile* room = nullptr) const;

  const Environment& environment_;
  const std::filesystem::path folder_;
  const bool encrypts_on_read_;
  /// Lets one thread at a time apply the key, which is slow and takes much memory. No task takes it.
  mutable TaskMutex applying_mutex_;
  mutable Mutex mutex_;
  mutable std::shared_ptr<const Encryption> encryption_ TENON_GUARDED_BY(mutex_);  ///< Kept only with a key.
};

}  // namespace tenon::guard
