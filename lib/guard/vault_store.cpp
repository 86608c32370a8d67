#include "guard/vault_store.hpp"

#include <fmt/core.h>

#include <tenon/digest.hpp>
#include <tenon/task.hpp>

#include "base/strings.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace tenon::guard {
namespace {

constexpr int64_t vault_format_version = 1;
constexpr size_t max_secret_bytes = size_t{1} << 20U;
constexpr size_t max_vault_file_bytes = 16 * max_secret_bytes;

/// An empty entry that is used to check the key. It exists once the vault is encrypted, and only the right key decrypts
/// it.
const std::string key_check_entry = "key-check";

Error vault_error(std::string message, std::string hint) {
  return Error(Status::invalid, std::move(message), std::move(hint)).at(Stage::config);
}

/// Returns the file's format version, or 0 if it is corrupt. Throws for a newer Tenon's file, which must be neither
/// read nor replaced.
int64_t known_vault_version(const std::filesystem::path& file, std::string_view text) {
  const int64_t version = json::is_valid(text) ? json::View(text)["version"].integer().value_or(0) : 0;
  if (version > vault_format_version)
    throw vault_error(fmt::format("{} is from a newer Tenon", os::to_utf8(file)), "Upgrade Tenon.");
  return version;
}

bool is_secret_name(std::string_view name) {
  return !name.empty() && name.size() <= 128 && is_ascii_alnum(name.front()) &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return is_ascii_alnum(c) || c == '-' || c == '_' || c == '.'; });
}

std::string secret_entry(const std::string& name) {
  if (is_secret_name(name)) return "secrets/" + name;
  throw vault_error("that is no name for a secret",
                    "Use up to 128 letters, digits, '-', '_' and '.', starting with a letter or digit.");
}

}  // namespace

std::string VaultStore::sign_in_entry(const std::string& url, const std::string& profile,
                                      const std::filesystem::path& project, const std::string& server) {
  // Only the host is spelled out: the rest of a URL may be a secret.
  std::string host = url.substr(std::min(url.find("//"), url.size()));
  host = host.substr(0, host.find_first_of("/?#", 2));
  host = host.substr(host.find_last_of("/@") + 1);
  std::string name;
  for (const char c : host.substr(0, server.empty() ? 80 : 60))
    name += is_ascii_alnum(c) || c == '.' || c == '-' ? c : '_';
  if (!server.empty()) name += "+server-" + identifier_from(server).substr(0, 30);
  if (!profile.empty()) name += "+profile-" + identifier_from(profile).substr(0, 40);
  if (!project.empty()) name += "+project-" + identifier_from(os::to_utf8(project.filename())).substr(0, 40);
  json::Array facts;
  facts.add(url).add(profile).add(os::to_utf8(project));
  if (!server.empty()) facts.add(server);
  return fmt::format("sign-ins/{}+{}", name, sha256(facts.raw()).substr(0, 16));
}

std::string VaultStore::record_entry(const std::string& name) {
  if (is_secret_name(name)) return "records/" + name;
  throw vault_error("that is no name for a record", "Name it as you would a secret.");
}

std::filesystem::path VaultStore::key_file() const {
  const std::string named = environment_.get("TENON_VAULT_KEY_FILE").value_or("");
  return named.empty() ? environment_.config_directory() / "vault.key"
                       : environment_.resolve(named, environment_.working_directory());
}

std::string VaultStore::user_key() const {
  if (std::string key = environment_.get("TENON_VAULT_KEY").value_or(""); !key.empty()) return key;
  const std::filesystem::path file = key_file();
  const std::optional<std::string> text = files::read(file, max_secret_bytes);
  if (!text && environment_.get("TENON_VAULT_KEY_FILE").value_or("").empty()) return {};
  std::string key = text.value_or("");
  if (key.starts_with("\uFEFF")) key.erase(0, 3);
  key.erase(key.find_last_not_of("\r\n") + 1);
  if (key.empty())
    throw vault_error(fmt::format("the vault's key file {} is missing or empty", os::to_utf8(file)),
                      "Put the key in it.");
  return key;
}

std::shared_ptr<const VaultStore::Encryption> VaultStore::encryption(bool may_write) const {
  if (auto known = known_encryption()) return known;
  std::string key = user_key();
  if (key.empty()) {
    if (!has(key_check_entry)) return std::make_shared<Encryption>();
    throw vault_error(fmt::format("the vault {} is encrypted, and there is no key", os::to_utf8(folder_)),
                      "Set TENON_VAULT_KEY or TENON_VAULT_KEY_FILE.");
  }
  // A vault that is encrypted already is only read here.
  std::optional<files::Lock> vault_lock;
  if (may_write && !has(key_check_entry)) vault_lock.emplace(folder_ / "locks" / "vault");
  return tasks::offload([&] { return apply_key(std::move(key), vault_lock.has_value()); });
}

std::shared_ptr<const VaultStore::Encryption> VaultStore::known_encryption() const {
  const MutexLock lock(mutex_);
  return encryption_;
}

std::shared_ptr<const VaultStore::Encryption> VaultStore::apply_key(std::string key, bool holds_vault_lock) const {
  const MutexLock one_at_a_time(applying_mutex_);
  if (auto known = known_encryption()) return known;
  const auto encryption = std::make_shared<Encryption>();
  encryption->cipher = std::make_unique<VaultCipher>(std::move(key));
  // If the check has been deleted, any encrypted entry can vouch for the key.
  std::vector<std::string> entries_to_try = has(key_check_entry) ? std::vector{key_check_entry} : entries_in("");
  for (const std::string& entry : entries_to_try) {
    const std::string stored = load(entry).value_or("");
    const json::View encrypted = json::View(stored)["encrypted"];
    if (!encrypted) continue;
    if (!encryption->cipher->decrypt(encrypted, entry)) {
      throw vault_error(
          fmt::format("the key is wrong for the vault {}; nothing was changed", os::to_utf8(folder_)),
          "Check TENON_VAULT_KEY or the key file. If the key is lost, delete that folder and sign in again.");
    }
    encryption->salt = encrypted["salt"].text();
    break;
  }
  if (encryption->salt.empty()) encryption->salt = VaultCipher::new_salt();
  if (!has(key_check_entry)) {
    encryption->is_applied = holds_vault_lock;
    if (!holds_vault_lock) return encryption;
    encrypt_plain_entries(*encryption);
    save(key_check_entry, json::View("{}"), {},
         *encryption);  // last, so that a run that is cut short is taken up again
  }
  const MutexLock lock(mutex_);
  return encryption_ = encryption;
}

void VaultStore::encrypt_plain_entries(const Encryption& encryption) const {
  for (const std::string& entry : entries_in("")) {
    const std::string stored = load(entry).value_or("");
    if (const json::View value = json::View(stored)["value"])
      save(entry, value, json::View(stored)["notes"], encryption);
  }
}

std::vector<std::string> VaultStore::entries_in(std::string_view group) const {
  std::vector<std::string> entries;
  std::error_code missing;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder_ / os::to_path(group), missing)) {
    std::filesystem::path relative = file.path().lexically_relative(folder_);
    if (relative.extension() == ".json") entries.push_back(os::to_generic_utf8(relative.replace_extension()));
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::optional<std::string> VaultStore::load(const std::string& entry) const {
  std::optional<std::string> text = files::read(file_of(entry), max_vault_file_bytes);
  if (!text) return std::nullopt;
  if (known_vault_version(file_of(entry), *text) < 1)
    throw vault_error(fmt::format("{} is corrupt", os::to_utf8(file_of(entry))), "Delete it to start afresh.");
  return text;
}

void VaultStore::save(const std::string& entry, json::View value, json::View notes, const Encryption& encryption,
                      os::ReservedFile* room) const {
  json::Object stored;
  stored.add("version", vault_format_version).add_if(notes.is_object(), "notes", notes);
  if (encryption.cipher) {
    const std::string encrypted = encryption.cipher->encrypt(value.raw(), entry, encryption.salt);
    stored.add("encrypted", json::View(encrypted));
  } else {
    stored.add("value", value);
  }
  if (room && room->path() == file_of(entry)) return room->replace(stored.take() + '\n');
  files::replace(file_of(entry), stored.take() + '\n');
}

bool VaultStore::has(const std::string& entry) const { return os::file_stamp(file_of(entry)).has_value(); }

std::string VaultStore::stamp(const std::string& entry) const {
  return os::file_stamp(file_of(entry)).value_or(os::FileStamp()).text;
}

std::optional<std::string> VaultStore::read(const std::string& entry) const {
  const std::shared_ptr<const Encryption> key = encryption(encrypts_on_read_);
  const std::optional<std::string> text = load(entry);
  if (!text) return std::nullopt;
  const json::View stored(*text);
  // In an encrypted vault a plain entry was put there by someone without the key.
  if (stored["value"] && !(key->cipher && key->is_applied)) return std::string(stored["value"].raw());
  if (std::optional<std::string> value = key->cipher ? key->cipher->decrypt(stored["encrypted"], entry) : std::nullopt)
    return value;
  throw vault_error(
      fmt::format("{} cannot be decrypted: it is damaged, or from another key", os::to_utf8(file_of(entry))),
      "Check the key, or delete the file to start afresh.");
}

void VaultStore::write(const std::string& entry, json::View value, const WriteOptions& options) const {
  if (value.raw().size() > 4 * max_secret_bytes || !json::is_valid(value.raw())) {
    throw Error(Status::invalid, "the vault takes only JSON of up to 4 MiB");
  }
  const std::shared_ptr<const Encryption> key = encryption(/*may_write=*/true);
  const files::Lock vault_lock(folder_ / "locks" / "vault");
  if (!key->cipher && has(key_check_entry))
    throw vault_error("the vault has just been encrypted, and there is no key", "Set TENON_VAULT_KEY.");
  const std::string present = files::read(file_of(entry), max_vault_file_bytes).value_or("");
  const bool is_new = known_vault_version(file_of(entry), present) < 1;
  save(entry, value, is_new ? json::View(options.first_notes) : json::View(present)["notes"], *key, options.room);
}

std::unique_ptr<os::ReservedFile> VaultStore::reserve(const std::string& entry) const {
  constexpr size_t room_to_grow = 32768;
  encryption(/*may_write=*/true);
  const files::Lock vault_lock(folder_ / "locks" / "vault");  // the write will need this file too
  return std::make_unique<os::ReservedFile>(file_of(entry), 2 * load(entry).value_or("").size() + room_to_grow);
}

std::optional<std::string> VaultStore::notes(const std::string& entry) const {
  try {
    const std::optional<std::string> text = load(entry);
    if (!text) return std::nullopt;
    if (const json::View found = json::View(*text)["notes"]; found.is_object()) return std::string(found.raw());
  } catch (const Error&) {
    // Reading the value says what is wrong.
    if (!has(entry)) return std::nullopt;
  }
  return "{}";
}

void VaultStore::change_notes(const std::string& entry, const std::function<std::string(json::View)>& change) const {
  const files::Lock vault_lock(folder_ / "locks" / "vault");
  const std::optional<std::string> text = load(entry);
  if (!text) return;
  const json::View stored(*text);
  const std::string changed = change(stored["notes"]);
  files::replace(file_of(entry),
                 json::Object().add_members(stored, {"notes"}).add("notes", json::View(changed)).take() + '\n');
}

bool VaultStore::erase(const std::string& entry) const {
  encryption(/*may_write=*/true);
  const bool was_there = files::remove(file_of(entry));
  if (was_there) files::remove(os::ReservedFile::spare_of(file_of(entry)));
  return was_there;
}

std::filesystem::path VaultStore::lock_file_of(const std::string& entry) const {
  return folder_ / "locks" / os::to_path(sha256(entry).substr(0, 16));
}

std::unique_ptr<files::Lock> VaultStore::lock(const std::string& entry) const {
  return std::make_unique<files::Lock>(lock_file_of(entry));
}

std::unique_ptr<files::Lock> VaultStore::lock(const std::string& entry, Call call) const {
  return std::make_unique<files::Lock>(lock_file_of(entry), call);
}

std::optional<std::string> VaultStore::secret(const std::string& name) const {
  const std::optional<std::string> stored = read(secret_entry(name));
  return stored ? std::optional(json::View(*stored).text()) : std::nullopt;
}

void VaultStore::set_secret(const std::string& name, std::string_view value) const {
  if (value.empty() || value.size() > max_secret_bytes)
    throw vault_error("a secret must have from 1 byte to 1 MiB", {});
  const std::string quoted = json::quote(value);
  write(secret_entry(name), json::View(quoted));
}

bool VaultStore::remove_secret(const std::string& name) const { return erase(secret_entry(name)); }

std::vector<std::string> VaultStore::secret_names() const {
  check_key();
  std::vector<std::string> names = entries_in("secrets");
  for (std::string& name : names) name.erase(0, name.find('/') + 1);
  return names;
}

}  // namespace tenon::guard
