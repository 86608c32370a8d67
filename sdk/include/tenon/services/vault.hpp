// The vault service in C++. <tenon/services/vault.h> has the contract.
#pragma once

#include <tenon/services/vault.h>

#include <memory>
#include <tenon/endpoint.hpp>

namespace tenon {

/// A handle to the vault service, which stores one private JSON object for each server.
class Vault {
 public:
  using Table = tenon_vault;
  using Lock = std::unique_ptr<void, void (*)(void*)>;
  static constexpr const char* id = TENON_VAULT_ID;

  explicit Vault(const Table* table) : table_(table) {}

  /// A JSON object, or an empty text.
  std::string read(Endpoint endpoint, Call call) const {
    std::string record;
    bridge::invoke(call, [&](const tenon_call* inner) {
      return table_->read(table_->ctx, endpoint.abi(), bridge::into(record), inner);
    });
    return record;
  }

  void write(Endpoint endpoint, std::string_view record, Call call) const {
    bridge::invoke(call, [&](const tenon_call* inner) {
      return table_->write(table_->ctx, endpoint.abi(), bridge::to_abi(record), inner);
    });
  }

  [[nodiscard]] Lock lock(Endpoint endpoint, Call call) const {
    void* held = nullptr;
    bridge::invoke(call,
                   [&](const tenon_call* inner) { return table_->lock(table_->ctx, endpoint.abi(), &held, inner); });
    return {held, table_->unlock};
  }

 private:
  const Table* table_;
};

}  // namespace tenon
