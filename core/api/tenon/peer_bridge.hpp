// Carries a Peer over the C boundary, in both directions.
#pragma once

#include <tenon/bridge.hpp>
#include <tenon/tool_source.hpp>

namespace tenon::bridge {

inline json::View json_from_abi(tenon_str text) { return json::View(from_abi(text)); }

/// The result borrows from `peer`.
inline tenon_peer to_abi(Peer& peer) {
  return {sizeof(tenon_peer),
          &peer,
          to_abi(peer.id()),
          to_abi(peer.capabilities().raw()),
          [](void* ctx, tenon_str method, tenon_str params) noexcept {
            static_cast<Peer*>(ctx)->notify(from_abi(method), json_from_abi(params));
          },
          [](void* ctx, tenon_str method, tenon_str params, tenon_out result, const tenon_call* call) noexcept {
            return guard(call, [&] {
              put(result, static_cast<Peer*>(ctx)->ask(from_abi(method), json_from_abi(params), Call(call)));
            });
          }};
}

/// A Peer that calls a tenon_peer from the other side of the C boundary.
class ForeignPeer final : public Peer {
 public:
  explicit ForeignPeer(const tenon_peer* abi) : abi_(abi) {}

  std::string_view id() const override { return from_abi(abi_->id); }
  json::View capabilities() const override { return json_from_abi(abi_->capabilities); }

  void notify(std::string_view method, json::View params) noexcept override {
    abi_->notify(abi_->ctx, to_abi(method), to_abi(params.raw()));
  }

  std::string ask(std::string_view method, json::View params, Call call) override {
    std::string result;
    invoke(call, [&](const tenon_call* inner) {
      return abi_->ask(abi_->ctx, to_abi(method), to_abi(params.raw()), into(result), inner);
    });
    return result;
  }

 private:
  const tenon_peer* abi_;
};

}  // namespace tenon::bridge
