#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <tenon/mutex.hpp>
#include <thread>

#include "host/servers/sign_ins.hpp"
#include "os/files.hpp"

namespace tenon {

/// One server's sign-in as one AuthProvider has it: the vault service's record. Safe with many threads.
class StoredSignIn {
 public:
  /// Holds the record's lock, and with it any room that was set aside for the next write.
  class Lock {
   public:
    Lock(StoredSignIn& owner, Call call);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    StoredSignIn& owner_;
    const std::unique_ptr<files::Lock> file_;
  };

  /// `vault` and `sign_ins` must outlive this.
  StoredSignIn(const guard::VaultStore& vault, const SignIns& sign_ins, SignInPlace place)
      : vault_(vault), sign_ins_(sign_ins), place_(std::move(place)) {}

  bool exists() const { return sign_ins_.is_stored(place_); }

  /// These two are as in <tenon/services/vault.h>.
  std::string read() const;
  void write(std::string_view record);

  /// Takes the sign-in that is stored now as the one in use. It comes before the provider's first read.
  void begin_use();
  /// Whether someone else has signed in or out since.
  bool is_outdated() const;

  /// Says that what this thread writes next is a new sign-in, perhaps as another account.
  void expect_new_sign_in() { signing_in_ = std::this_thread::get_id(); }
  /// Ends that. Returns whether this thread had said so.
  bool stop_expecting();
  /// Has every other user of the sign-in find it outdated.
  void announce_new_sign_in();

  /// If another server shares the sign-in, gives it up to that one and returns its name. Else returns an empty text.
  std::string leave_to_other_server(Call call);

 private:
  void store(std::string_view record) TENON_REQUIRES(changing_);

  /// Makes a change that does not outdate this use of the sign-in.
  template <class Change>
  void change_as_user(Change change) {
    const MutexLock lock(changing_);
    const bool was_current = sign_ins_.id_at(place_) == id_in_use_;
    change();
    if (was_current) id_in_use_ = sign_ins_.id_at(place_);
  }

  const guard::VaultStore& vault_;
  const SignIns& sign_ins_;
  const SignInPlace place_;
  std::atomic<std::thread::id> signing_in_;

  mutable SharedMutex changing_;
  std::string id_in_use_ TENON_GUARDED_BY(changing_);
  bool is_locked_ TENON_GUARDED_BY(changing_) = false;
  std::unique_ptr<os::ReservedFile> room_ TENON_GUARDED_BY(changing_);

  mutable Mutex looking_;
  mutable std::string stamps_when_current_ TENON_GUARDED_BY(looking_) =
      "unseen";  ///< Of both entries, so that most looks read no file.
};

}  // namespace tenon
