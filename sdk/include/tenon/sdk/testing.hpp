// Stands in for Tenon, so that a plugin can be tested through its C entry with any test framework.
//
//     testing::FakeHost host(tenon_plugin_entry());
//     testing::Connection connection(host, "mine", R"({"url": "mine://here"})");
//     connection.send(R"({"jsonrpc": "2.0", "id": 1, "method": "ping"})");
//     std::string answer = connection.messages.next();
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <tenon/endpoint.hpp>
#include <tenon/json.hpp>
#include <tenon/transport.hpp>
#include <vector>

namespace tenon::sdk::testing {

/// How long anything here waits, unless it is given a Call.
inline constexpr Millis patience = std::chrono::seconds(20);

/// Keeps what arrives from a plugin's threads.
template <class Item>
class Recording {
 public:
  void add(Item item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  /// Waits for the first item that next() has not returned yet. Throws Status::timeout if none comes.
  Item next(Call call = CallScope(patience)) {
    std::optional<Item> item;
    call.wait(mutex_, changed_, [&] {
      if (taken_ < items_.size()) item = items_[taken_++];
      return item.has_value();
    });
    return std::move(*item);
  }

  /// All that has come so far.
  std::vector<Item> all() const {
    const std::lock_guard lock(mutex_);
    return items_;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Item> items_;
  size_t taken_ = 0;
};

struct LogLine {
  LogLevel level;
  std::string text;
};

/// Makes one instance of a plugin. It offers no services.
class FakeHost {
 public:
  explicit FakeHost(const tenon_plugin* entry, std::string directory = ".", std::string_view config = "{}")
      : entry_(entry), directory_(std::move(directory)) {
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

  Recording<LogLine> log;

 private:
  static tenon_status service(void* /*ctx*/, const char* id, const void** /*table*/, const tenon_call* call) {
    return bridge::guard(call, [&] { throw Error(Status::not_found, "FakeHost has no service " + std::string(id)); });
  }
  static void write_log(void* ctx, int32_t level, tenon_str text) {
    static_cast<FakeHost*>(ctx)->log.add({static_cast<LogLevel>(level), std::string(bridge::from_abi(text))});
  }

  const tenon_plugin* entry_;
  std::string directory_;
  tenon_host abi_{sizeof(tenon_host), this, bridge::to_abi(directory_), &service, &write_log};
  void* instance_ = nullptr;
};

/// A configured server with no AuthProvider.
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

/// Keeps all that a transport delivers. It takes any response as the answer to a request.
class RecordingReceiver {
 public:
  const tenon_receiver* abi() const { return &abi_; }

  Recording<std::string> messages;
  Recording<Error> endings;

 private:
  static int32_t take(void* ctx, tenon_str text) {
    static_cast<RecordingReceiver*>(ctx)->messages.add(std::string(bridge::from_abi(text)));
    const json::View message(bridge::from_abi(text));
    return message["result"].exists() || message["error"].exists() ? 1 : 0;
  }
  static void closed(void* ctx, tenon_status status, const tenon_failure* failure) {
    static_cast<RecordingReceiver*>(ctx)->endings.add(bridge::from_abi(status, failure));
  }

  tenon_receiver abi_{sizeof(tenon_receiver), this, &take, &closed};
};

/// An open transport, and all that has come from it. Failures are thrown as tenon::Error.
class Connection : public RecordingReceiver {
 public:
  /// `settings` is the server's entry as JSON.
  Connection(const FakeHost& host, const std::string& transport, std::string_view settings,
             size_t max_message_bytes = FakeEndpoint::default_max_message_bytes)
      : endpoint(json::View(settings)["url"].text(), max_message_bytes),
        table_(host.table<tenon_transport>(TENON_TRANSPORT_ID, transport)) {
    bridge::invoke(CallScope(patience), [&](const tenon_call* call) {
      return table_.open(table_.ctx, bridge::to_abi(settings), endpoint.abi(), abi(), &connection_, call);
    });
  }
  ~Connection() { destroy(); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void send(std::string_view text, Call call = CallScope(patience)) {
    const json::View view(text);
    const std::string method = view["method"].text();
    tenon_message message{sizeof(tenon_message), TENON_MESSAGE_RESPONSE, 0, bridge::to_abi(text),
                          bridge::to_abi(method)};
    if (!method.empty()) message.kind = view["id"].exists() ? TENON_MESSAGE_REQUEST : TENON_MESSAGE_NOTIFICATION;
    bridge::invoke(call, [&](const tenon_call* inner) { return table_.send(connection_, &message, abi(), inner); });
  }

  void close() {
    if (!std::exchange(closed_, true)) table_.close(connection_);
  }

  /// Closes and destroys the transport. The recordings stay.
  void destroy() {
    close();
    if (connection_) table_.destroy(std::exchange(connection_, nullptr));
  }

  FakeEndpoint endpoint;

 private:
  const tenon_transport& table_;
  void* connection_ = nullptr;
  bool closed_ = false;
};

}  // namespace tenon::sdk::testing
