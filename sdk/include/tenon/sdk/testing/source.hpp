#pragma once

#include <functional>
#include <string>
#include <tenon/peer_bridge.hpp>
#include <tenon/sdk/testing/host.hpp>

namespace tenon::sdk::testing {

struct Notification {
  std::string method;
  std::string params;
};

/// A FakePeer stands in for the client that a source works for.
class FakePeer final : public Peer {
 public:
  std::string_view id() const override { return "test"; }
  json::View capabilities() const override { return json::View(answer ? R"({"elicitation":{}})" : "{}"); }

  void notify(std::string_view method, json::View params) noexcept override {
    notifications.add({std::string(method), std::string(params.raw())});
  }

  std::string ask(std::string_view method, json::View params, Call /*call*/) override {
    if (!answer) throw Error(Status::unsupported, "FakePeer has no answer to " + std::string(method));
    return answer(method, params);
  }

  Recording<Notification> notifications;
  /// Set it to have the peer offer elicitation. It returns the result as JSON.
  std::function<std::string(std::string_view method, json::View params)> answer;
};

/// A Source opens a plugin's ToolSource for a test. Results are JSON, and failures are thrown as tenon::Error.
class Source {
 public:
  /// `settings` is the server's entry as JSON.
  Source(const FakeHost& host, const std::string& source, std::string_view settings = "{}")
      : endpoint(json::View(settings)["url"].text()), table_(host.table<tenon_tool_source>(TENON_SOURCE_ID, source)) {
    bridge::invoke(CallScope(patience), [&](const tenon_call* call) {
      return table_.open(table_.ctx, bridge::to_abi(settings), endpoint.abi(), &owner_abi_, &source_, call);
    });
  }
  ~Source() { table_.destroy(source_); }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  std::string list_tools(std::string_view params = "{}", Call call = CallScope(patience)) {
    return result_of(call, table_.list_tools, bridge::to_abi(params));
  }

  std::string call_tool(std::string_view name, std::string_view arguments = "{}", Call call = CallScope(patience)) {
    const std::string params = json::Object().add("name", name).add("arguments", json::View(arguments)).take();
    const tenon_peer peer = bridge::to_abi(caller);
    return result_of(call, table_.call_tool, bridge::to_abi(params), &peer);
  }

  std::string describe(Call call = CallScope(patience)) {
    return table_.describe ? result_of(call, table_.describe) : "{}";
  }

  std::string request(std::string_view method, std::string_view params = "{}", Call call = CallScope(patience)) {
    if (!table_.request) throw Error(Status::unsupported, "this source does not offer " + std::string(method));
    const tenon_peer peer = bridge::to_abi(caller);
    return result_of(call, table_.request, bridge::to_abi(method), bridge::to_abi(params), &peer);
  }

  FakeEndpoint endpoint;
  FakePeer owner;   ///< Hears of list changes.
  FakePeer caller;  ///< Hears of progress, and is asked for input.

 private:
  template <class Slot, class... Inputs>
  std::string result_of(Call call, Slot slot, Inputs... inputs) {
    std::string result;
    bridge::invoke(call,
                   [&](const tenon_call* inner) { return slot(source_, inputs..., bridge::into(result), inner); });
    return result;
  }

  const tenon_tool_source& table_;
  tenon_peer owner_abi_ = bridge::to_abi(owner);
  void* source_ = nullptr;
};

}  // namespace tenon::sdk::testing
