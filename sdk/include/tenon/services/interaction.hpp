// The interaction service in C++. <tenon/services/interaction.h> has the contract.
#pragma once

#include <tenon/services/interaction.h>

#include <tenon/endpoint.hpp>

namespace tenon {

/// A handle to the interaction service, through which an AuthProvider asks a person to sign in.
class Interaction {
 public:
  using Table = tenon_interaction;
  static constexpr const char* id = TENON_INTERACTION_ID;

  explicit Interaction(const Table* table) : table_(table) {}

  bool is_person_present(Call call) const { return has(TENON_PERSON_PRESENT, call); }
  bool may_open_browser(Call call) const { return has(TENON_PERSON_BROWSER, call); }
  bool can_paste(Call call) const { return has(TENON_PERSON_CAN_PASTE, call); }
  std::string_view browser() const { return bridge::from_abi(table_->browser); }

  void show_sign_in(Endpoint endpoint, std::string_view url, std::string_view user_code, Call call) const {
    bridge::invoke(call, [&](const tenon_call* inner) {
      return table_->show_sign_in(table_->ctx, endpoint.abi(), bridge::to_abi(url), bridge::to_abi(user_code), inner);
    });
  }

  std::string read_callback(Endpoint endpoint, Call call) const {
    std::string address;
    bridge::invoke(call, [&](const tenon_call* inner) {
      return table_->read_callback(table_->ctx, endpoint.abi(), bridge::into(address), inner);
    });
    return address;
  }

  std::string callback_url(Call call) const {
    std::string url;
    bridge::invoke(
        call, [&](const tenon_call* inner) { return table_->callback_url(table_->ctx, bridge::into(url), inner); });
    return url;
  }

 private:
  bool has(uint32_t flag, Call call) const { return (table_->person(table_->ctx, call.abi()) & flag) != 0; }

  const Table* table_;
};

}  // namespace tenon
