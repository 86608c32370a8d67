#include "host/servers/stored_sign_in.hpp"

#include <utility>

#include "os/files.hpp"

namespace tenon {

// The lock goes by the URL, so that it is the same before and after a server has left a shared sign-in.
StoredSignIn::Lock::Lock(StoredSignIn& owner, Call call)
    : owner_(owner), file_(owner.vault_.lock(owner.place_.by_url, call)) {
  const MutexLock lock(owner_.changing_);
  owner_.is_locked_ = true;
}

StoredSignIn::Lock::~Lock() {
  const MutexLock lock(owner_.changing_);
  owner_.is_locked_ = false;
  owner_.room_.reset();
}

std::string StoredSignIn::read() const { return vault_.read(sign_ins_.entry_at(place_)).value_or(""); }

void StoredSignIn::write(std::string_view record) {
  change_as_user([&]() TENON_REQUIRES(&StoredSignIn::changing_) {
    if (!record.empty()) return store(record);
    vault_.erase(sign_ins_.entry_at(place_));
    sign_ins_.leave_shared(place_);
  });
}

void StoredSignIn::store(std::string_view record) {
  const std::string& entry = sign_ins_.entry_at(place_);
  const std::string before = vault_.read(entry).value_or("");
  if (is_locked_ && record == before) {
    if (!room_) room_ = vault_.reserve(entry);
    return;
  }
  // A sign-in of the first release stays where it is for as long as it is only renewed. That release's one provider
  // gave a record another `identity` when it began afresh under other settings.
  const json::View value(record);
  const bool is_renewal = !before.empty() && signing_in_.load() != std::this_thread::get_id() &&
                          value["identity"].text() == json::View(before)["identity"].text();
  const std::string& target = is_renewal ? entry : place_.own;
  const std::unique_ptr<os::ReservedFile> room = std::move(room_);
  vault_.write(target, value, {.first_notes = SignIns::first_notes(), .room = room.get()});
  if (target != entry) sign_ins_.leave_shared(place_);
}

void StoredSignIn::begin_use() {
  const MutexLock lock(changing_);
  id_in_use_ = sign_ins_.id_at(place_);
}

bool StoredSignIn::is_outdated() const {
  // No request waits for the disk here. The look after the write sees what this one misses.
  if (!changing_.try_lock_shared()) return false;
  const SharedLock unchanging(changing_, std::adopt_lock);
  const MutexLock lock(looking_);
  std::string stamps = vault_.stamp(place_.own) + vault_.stamp(place_.by_url);
  if (stamps == stamps_when_current_) return false;
  if (sign_ins_.id_at(place_) != id_in_use_) return true;
  stamps_when_current_ = std::move(stamps);
  return false;
}

bool StoredSignIn::stop_expecting() {
  std::thread::id self = std::this_thread::get_id();
  return signing_in_.compare_exchange_strong(self, {});
}

void StoredSignIn::announce_new_sign_in() {
  change_as_user([&] { sign_ins_.give_new_id(place_); });
}

std::string StoredSignIn::leave_to_other_server(Call call) {
  if (sign_ins_.entry_at(place_) == place_.own) return {};
  const Lock lock(*this, call);
  std::string other = sign_ins_.other_user_of(place_);
  if (!other.empty()) sign_ins_.leave_shared(place_);
  return other;
}

}  // namespace tenon
