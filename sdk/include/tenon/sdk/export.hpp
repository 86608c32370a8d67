// Turns the three C++ interfaces into the tables of the C ABI.
#pragma once

#include <memory>
#include <tenon/auth_provider.hpp>
#include <tenon/peer_bridge.hpp>
#include <tenon/sdk/setup.hpp>
#include <tenon/tool_source.hpp>
#include <tenon/transport.hpp>

namespace tenon::sdk::detail {

using bridge::from_abi;
using bridge::guard;
using bridge::json_from_abi;

inline Setup make_setup(void* host, tenon_str settings, const tenon_endpoint* endpoint, const tenon_call* call) {
  return {*static_cast<const PluginHost*>(host), Endpoint(endpoint), json_from_abi(settings), Call(call)};
}

template <class Object>
void destroy(void* object) noexcept {
  delete static_cast<Object*>(object);
}

inline Message from_abi(const tenon_message& message) {
  return {static_cast<Message::Kind>(message.kind),
          from_abi(message.json),
          from_abi(message.method),
          from_abi(message.name),
          from_abi(message.protocol_version),
          (message.flags & TENON_MESSAGE_STATELESS) != 0,
          from_abi(message.params, message.param_count)};
}

template <class Class>
tenon_transport transport_table(PluginHost& host) {
  tenon_transport table{sizeof(tenon_transport)};
  table.flags = (Class::traits.per_request_stream ? TENON_TRANSPORT_PER_REQUEST_STREAM : 0U) |
                (Class::traits.handshake_only ? TENON_TRANSPORT_HANDSHAKE_ONLY : 0U);
  table.ctx = &host;
  table.open = [](void* ctx, tenon_str settings, const tenon_endpoint* endpoint, const tenon_receiver* receiver,
                  void** connection, const tenon_call* call) {
    return guard(call, [&] { *connection = new Class(make_setup(ctx, settings, endpoint, call), Receiver(receiver)); });
  };
  table.send = [](void* self, const tenon_message* message, const tenon_receiver* reply, const tenon_call* call) {
    return guard(call, [&] { static_cast<Class*>(self)->send(from_abi(*message), Receiver(reply), Call(call)); });
  };
  table.close = [](void* self) { static_cast<Class*>(self)->close(); };
  table.destroy = &destroy<Class>;
  return table;
}

template <class Class>
tenon_auth auth_table(PluginHost& host) {
  tenon_auth table{sizeof(tenon_auth)};
  table.ctx = &host;
  table.open = [](void* ctx, tenon_str settings, const tenon_endpoint* endpoint, void** auth, const tenon_call* call) {
    return guard(call, [&] { *auth = new Class(make_setup(ctx, settings, endpoint, call)); });
  };
  table.authorize = [](void* self, tenon_str method, tenon_str url, tenon_pairs_out headers, uint64_t* generation,
                       const tenon_call* call) {
    return guard(call, [&] {
      const Credentials given = static_cast<Class*>(self)->authorize(from_abi(method), from_abi(url), Call(call));
      bridge::put(headers, given.headers);
      *generation = given.generation;
    });
  };
  table.challenge = [](void* self, uint64_t generation, int32_t http_status, const tenon_pair* headers, size_t count,
                       const tenon_call* call) {
    bool again = false;
    const tenon_status status = guard(call, [&] {
      again = static_cast<Class*>(self)->challenge({generation, http_status, from_abi(headers, count)}, Call(call));
    });
    return status == TENON_OK && !again ? tenon_status{TENON_UNSUPPORTED} : status;
  };
  table.login = [](void* self, tenon_str options, const tenon_call* call) {
    return guard(call, [&] { static_cast<Class*>(self)->login(json_from_abi(options), Call(call)); });
  };
  table.logout = [](void* self, const tenon_call* call) {
    return guard(call, [&] { static_cast<Class*>(self)->logout(Call(call)); });
  };
  table.check = [](void* self, const tenon_call* call) {
    return guard(call, [&] { static_cast<Class*>(self)->check(Call(call)); });
  };
  table.destroy = &destroy<Class>;
  return table;
}

template <class Class>
struct OpenSource {
  OpenSource(const Setup& setup, const tenon_peer* peer) : owner(peer), source(setup, owner) {}
  static Class& of(void* self) { return static_cast<OpenSource*>(self)->source; }

  bridge::ForeignPeer owner;
  Class source;
};

template <class Class>
tenon_tool_source source_table(PluginHost& host) {
  using Open = OpenSource<Class>;
  tenon_tool_source table{sizeof(tenon_tool_source)};
  table.ctx = &host;
  table.open = [](void* ctx, tenon_str settings, const tenon_endpoint* endpoint, const tenon_peer* owner, void** source,
                  const tenon_call* call) {
    return guard(call, [&] { *source = new Open(make_setup(ctx, settings, endpoint, call), owner); });
  };
  table.list_tools = [](void* self, tenon_str params, tenon_out result, const tenon_call* call) {
    return guard(call, [&] { bridge::put(result, Open::of(self).list_tools(json_from_abi(params), Call(call))); });
  };
  table.call_tool = [](void* self, tenon_str params, const tenon_peer* caller, tenon_out result,
                       const tenon_call* call) {
    bridge::ForeignPeer peer(caller);
    return guard(call, [&] { bridge::put(result, Open::of(self).call_tool(json_from_abi(params), peer, Call(call))); });
  };
  table.describe = [](void* self, tenon_out result, const tenon_call* call) {
    return guard(call, [&] { bridge::put(result, Open::of(self).describe(Call(call))); });
  };
  table.request = [](void* self, tenon_str method, tenon_str params, const tenon_peer* caller, tenon_out result,
                     const tenon_call* call) {
    bridge::ForeignPeer peer(caller);
    return guard(call, [&] {
      bridge::put(result, Open::of(self).request(from_abi(method), json_from_abi(params), peer, Call(call)));
    });
  };
  table.destroy = &destroy<Open>;
  return table;
}

}  // namespace tenon::sdk::detail
