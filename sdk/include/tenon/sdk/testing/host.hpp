#pragma once

#include <map>
#include <string>
#include <tenon/endpoint.hpp>
#include <tenon/sdk/testing/recording.hpp>

namespace tenon::sdk::testing {

struct LogLine {
  LogLevel level;
  std::string text;
};

/// The C tables of services, by id. Each is a fake, or comes from the FakeHost of its real provider.
using Services = std::map<std::string, const void*>;

/// A FakeHost stands in for Tenon, and makes one instance of a plugin. The tables in `services` must outlive it.
class FakeHost {
 public:
  explicit FakeHost(const tenon_plugin* entry, std::string directory = ".", std::string_view config = "{}",
                    Services services = {})
      : entry_(entry), directory_(std::move(directory)), services_(std::move(services)) {
    bridge::invoke(CallScope(patience), [&](const tenon_call* call) {
      return entry_->create(&abi_, bridge::to_abi(config), &instance_, call);
    });
  }
  ~FakeHost() { entry_->destroy(instance_); }
  FakeHost(const FakeHost&) = delete;
  FakeHost& operator=(const FakeHost&) = delete;

  /// The C table of something that the plugin provides.
  template <class Table>
  const Table& table(const char* interface_id, const std::string& name) const {
    const void* found = entry_->get(instance_, interface_id, name.c_str());
    if (!found) throw Error(Status::not_found, "the plugin has no " + std::string(interface_id) + " named " + name);
    return *static_cast<const Table*>(found);
  }

  /// A service that the plugin provides, as an entry for another FakeHost's Services.
  Services::value_type provided(const std::string& id) const { return {id, &table<char>(TENON_SERVICE_ID, id)}; }

  Recording<LogLine> log;

 private:
  static tenon_status service(void* ctx, const char* id, const void** table, const tenon_call* call) {
    return bridge::guard(call, [&] {
      const Services& services = static_cast<FakeHost*>(ctx)->services_;
      if (!services.contains(id)) throw Error(Status::not_found, "FakeHost has no service " + std::string(id));
      *table = services.at(id);
    });
  }
  static void write_log(void* ctx, int32_t level, tenon_str text) {
    static_cast<FakeHost*>(ctx)->log.add({static_cast<LogLevel>(level), std::string(bridge::from_abi(text))});
  }

  const tenon_plugin* entry_;
  std::string directory_;
  Services services_;
  tenon_host abi_{sizeof(tenon_host), this, bridge::to_abi(directory_), &service, &write_log};
  void* instance_ = nullptr;
};

/// A FakeEndpoint stands in for a configured server that has no AuthProvider.
class FakeEndpoint {
 public:
  static constexpr size_t default_max_message_bytes = size_t{64} * 1024 * 1024;

  explicit FakeEndpoint(std::string url = {}, size_t max_message_bytes = default_max_message_bytes)
      : url_(std::move(url)),
        abi_{sizeof(tenon_endpoint),
             this,
             bridge::to_abi("test"),
             bridge::to_abi(url_),
             bridge::to_abi("{}"),
             max_message_bytes,
             &write_log,
             &conceal} {}

  const tenon_endpoint* abi() const { return &abi_; }

  Recording<LogLine> log;
  Recording<std::string> secrets;  ///< What the plugin asked to have masked.

 private:
  static void write_log(void* ctx, int32_t level, tenon_str text) {
    static_cast<FakeEndpoint*>(ctx)->log.add({static_cast<LogLevel>(level), std::string(bridge::from_abi(text))});
  }
  static void conceal(void* ctx, tenon_str secret) {
    static_cast<FakeEndpoint*>(ctx)->secrets.add(std::string(bridge::from_abi(secret)));
  }

  std::string url_;
  tenon_endpoint abi_;
};

}  // namespace tenon::sdk::testing
