#include "gateway/stream_endpoint.hpp"

#include "gateway/dispatch.hpp"
#include "gateway/lines.hpp"
#include "gateway/revisions.hpp"
#include "gateway/subscriptions.hpp"

namespace tenon::gateway {
namespace {

/// A request, with the text that it borrows.
struct StreamJob {
  StreamJob(std::shared_ptr<const std::string> text, Request taken, InFlight& in_flight)
      : line(std::move(text)), request(std::move(taken)), entry(in_flight, request.id, request.cancellation) {}

  std::shared_ptr<const std::string> line;
  Request request;
  InFlight::Entry entry;
};

/// Gathers the replies to one line, and sends them once its last request is done.
class LineReplies {
 public:
  LineReplies(Channel& out, bool is_batch) : out_(out), is_batch_(is_batch) {}
  ~LineReplies() {
    if (!gathered_.empty()) out_.send(gathered_.raw());
  }
  LineReplies(const LineReplies&) = delete;
  LineReplies& operator=(const LineReplies&) = delete;

  void add(const std::string& reply) {
    if (reply.empty()) return;
    const std::lock_guard lock(mutex_);
    if (is_batch_) {
      gathered_.add(json::View(reply));
    } else {
      out_.send(reply);
    }
  }

 private:
  Channel& out_;
  const bool is_batch_;
  std::mutex mutex_;
  json::Array gathered_;
};

/// The reading thread never waits for a request, so answers and cancellations always get through.
class McpStream {
 public:
  McpStream(Engine& engine, int out, const Principal& principal)
      : engine_(engine),
        principal_(principal),
        presence_(engine.clients.add(
            {.principal = principal, .revision = mcp::stateless_revision, .capabilities = "{}", .is_on_stream = true})),
        writer_(out, presence_->ended().call()) {}

  void serve(int in, Call stop) {
    const Cancellation reading;
    const Tie to_stop(stop, reading);
    const Tie to_drain(engine_.draining, reading);
    const Tie to_revocation(presence_->ended(), reading);
    LineReader reader(in, engine_.hosts.settings()->max_body_bytes, reading.call());
    while (take_line(reader)) {
    }

    for (const auto& client : clients()) client->hang_up();
    workers_.wait_until_idle(CallScope(engine_.hosts.settings()->drain_timeout));
    for (const auto& client : clients()) client->end();
    presence_->end();
  }

 private:
  using Line = std::shared_ptr<const std::string>;

  bool take_line(LineReader& reader) {
    try {
      std::optional<std::string> text = reader.next();
      if (!text) return false;
      if (!json::View(*text).exists()) return true;
      const Line line = std::make_shared<const std::string>(std::move(*text));
      const json::View body = parse_message(*line);
      const auto replies = std::make_shared<LineReplies>(writer_, body.is_array());
      for (const json::View item :
           body.is_array() ? batch_items(session_ ? *session_ : *presence_, body) : std::vector{body})
        take_message(line, mcp::Envelope(item), replies);
    } catch (const Error& error) {
      writer_.send(error_response({}, error.status == Status::too_large ? invalid_request(error.message) : error));
    }
    return true;
  }

  void take_message(const Line& line, const mcp::Envelope& message, const std::shared_ptr<LineReplies>& replies) {
    try {
      check_envelope(message);
      if (message.is_request()) return start(line, message, replies);
      if (message.method.is("notifications/cancelled")) in_flight_.cancel(message.params["requestId"]);
      if (!session_) return;
      if (message.is_response()) session_->questions().take_response(message);
      if (message.method.is("notifications/roots/list_changed"))
        workers_.run([this, client = session_] { roots_changed(engine_, client); });
    } catch (const Error& error) {
      if (!message.is_notification() || !message.marked)
        replies->add(
            error_response(message.id.is_string() || message.id.is_number() ? message.id : json::View(), error));
    }
  }

  void start(const Line& line, const mcp::Envelope& message, const std::shared_ptr<LineReplies>& replies) {
    const json::View meta = message.params["_meta"];
    const bool is_stateless = meta[mcp::meta::protocol_version].exists();
    if (!is_stateless && message.method.is("ping")) return replies->add(mcp::result_text(message.id, json::View("{}")));
    const bool opens = !is_stateless && message.method.is("initialize");
    if (opens) open_session(message.params);
    auto client = session_ && !is_stateless ? session_ : stateless_client(meta);
    const auto job = std::make_shared<StreamJob>(line, Request(std::move(client), message), in_flight_);
    workers_.run([this, job, replies, opens] {
      replies->add(dispatch(engine_, job->request, writer_).text);
      Client& from = *job->request.client;
      if (opens) pump_feed(engine_, from, from.feed(), writer_, presence_->ended().call());
    });
  }

  void open_session(json::View params) {
    auto opened = add_client(handshake_traits(principal_, params, *engine_.hosts.settings()));
    // What came before was a probe for the era, or a handshake that failed.
    for (const auto& client : clients()) client->end();
    stateless_.clear();
    session_ = std::move(opened);
  }

  /// A stateless client may name other capabilities in each request.
  std::shared_ptr<Client> stateless_client(json::View meta) {
    require_stateless_revision(stated_revision(meta));
    const std::string key = json::canonical(meta[mcp::meta::client_capabilities]);
    if (const auto found = stateless_.find(key); found != stateless_.end()) return found->second;
    if (stateless_.size() == max_capability_sets)
      throw invalid_request("the client has named too many sets of capabilities");
    return stateless_[key] = add_client(stateless_traits(principal_, meta, *engine_.hosts.settings()));
  }

  std::shared_ptr<Client> add_client(Client::Traits traits) {
    traits.is_on_stream = true;
    return engine_.clients.add(std::move(traits));
  }

  std::vector<std::shared_ptr<Client>> clients() const {
    std::vector<std::shared_ptr<Client>> all;
    if (session_) all.push_back(session_);
    for (const auto& [key, client] : stateless_) all.push_back(client);
    return all;
  }

  static constexpr size_t max_capability_sets = 32;
  static constexpr size_t max_running = 256;
  static constexpr size_t max_waiting = 4096;

  Engine& engine_;
  const Principal& principal_;
  const std::shared_ptr<Client> presence_;  ///< Stands for the stream itself, which ends when this does.
  LineWriter writer_;
  InFlight in_flight_;
  std::shared_ptr<Client> session_;
  std::map<std::string, std::shared_ptr<Client>> stateless_;
  Workers workers_{max_running, max_waiting};
};

}  // namespace

void serve_lines(Engine& engine, int in, int out, const Principal& principal, Call stop) {
  McpStream(engine, out, principal).serve(in, stop);
}

}  // namespace tenon::gateway
