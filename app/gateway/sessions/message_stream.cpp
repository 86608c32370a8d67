#include "gateway/sessions/message_stream.hpp"

#include <tenon/mutex.hpp>
#include <tenon/optional.hpp>
#include <utility>

#include "gateway/engine.hpp"
#include "gateway/sessions/client_message.hpp"
#include "gateway/sessions/subscriptions.hpp"

namespace tenon::gateway {

/// One message or batch. The replies to a batch are gathered, and sent once its last request is done.
class MessageStream::Incoming {
 public:
  Incoming(Channel& out, Text text, bool is_batch, Pairs trace)
      : out_(out), text_(std::move(text)), is_batch_(is_batch), trace_(std::move(trace)) {}
  ~Incoming() {
    if (!gathered_.empty()) out_.send(gathered_.raw());
  }
  Incoming(const Incoming&) = delete;
  Incoming& operator=(const Incoming&) = delete;

  const Pairs& trace() const { return trace_; }

  void reply(const std::string& reply) {
    if (reply.empty()) return;
    const MutexLock lock(mutex_);
    if (is_batch_) {
      gathered_.add(json::View(reply));
    } else {
      out_.send(reply);
    }
  }

 private:
  Channel& out_;
  const Text text_;
  const bool is_batch_;
  const Pairs trace_;
  TaskMutex mutex_;
  json::Array gathered_ TENON_GUARDED_BY(mutex_);
};

/// A request, with the texts that it borrows.
struct MessageStream::Job {
  Job(std::shared_ptr<Incoming> part_of, ClientMessage taken, std::shared_ptr<Client> from, InFlight& in_flight)
      : incoming(std::move(part_of)),
        message(std::move(taken)),
        request(std::move(from), message),
        entry(in_flight, request.id, request.cancellation) {
    request.trace = incoming->trace();
  }

  std::shared_ptr<Incoming> incoming;
  ClientMessage message;
  Request request;
  InFlight::Entry entry;
};

MessageStream::~MessageStream() {
  for (const auto& client : clients()) client->end();
  stream_client_->end();
}

void MessageStream::take(const Text& text, json::View body, const Pairs& trace) {
  const auto incoming = std::make_shared<Incoming>(out_, text, body.is_array(), trace);
  for (const json::View item : body.is_array() ? batch_items(body) : std::vector{body})
    take_message(ClientMessage(item), incoming);
}

void MessageStream::hang_up() {
  for (const auto& client : clients()) client->hang_up();
}

void MessageStream::take_message(const ClientMessage& message, const std::shared_ptr<Incoming>& incoming) {
  try {
    check_envelope(message);
    if (message.is_request()) return start(message, incoming);
    if (message.method.is("notifications/cancelled")) in_flight_.cancel(message.params["requestId"]);
    if (!session_) return;
    if (message.is_response()) session_->client->requests_to_client().take_response(message);
    if (message.method.is("notifications/roots/list_changed"))
      workers_.run([this, client = session_->client] { roots_changed(engine_, client); });
  } catch (const Error& error) {
    const bool needs_no_reply = message.marked && message.is_notification() && !message.id.exists();
    if (!needs_no_reply) incoming->reply(error_response(message.id, error));
  }
}

void MessageStream::start(const ClientMessage& message, const std::shared_ptr<Incoming>& incoming) {
  if (message.method.is("ping") && !has_stateless_form(message))
    return incoming->reply(mcp::result_text(message.id, json::View("{}")));
  const bool opens = is_handshake(message);
  const bool has_no_session = !opens && is_stateless(message);
  if (opens) open_session(message.params);
  // A client that skips the handshake, or asks ahead of it, counts as one with no capabilities.
  if (!has_no_session && !session_)
    session_.emplace(add_client(traits_without_handshake(stream_client_->principal(), {}, *engine_.hosts.settings())),
                     "");

  auto client = has_no_session ? stateless_client(message.params["_meta"]) : engaged(session_).client;
  workers_.run([this, opens, client, job = std::make_shared<Job>(incoming, message, client, in_flight_)]() mutable {
    job->incoming->reply(dispatch(engine_, job->request, out_).text);
    job.reset();  // the replies to a batch go out with its last job
    if (opens) send_queued(engine_, *client, client->queue(), out_, stream_client_->ended().call());
  });
}

bool MessageStream::is_stateless(const mcp::Envelope& message) const {
  if (!stream_client_->traits().is_on_stream) return false;  // HTTP+SSE is of the handshake era alone
  if (!session_ || session_->handshake.empty()) return has_stateless_form(message) || !stateless_.empty();
  const json::View revision = message.params["_meta"][mcp::meta::protocol_version];
  return revision && !is_handshake_revision(revision.text());
}

void MessageStream::open_session(json::View params) {
  const std::string handshake(params ? params.raw() : "{}");
  if (session_ && session_->handshake == handshake) return;  // a repeated one keeps its calls and its processes
  auto opened = add_client(handshake_traits(stream_client_->principal(), params, *engine_.hosts.settings()));
  for (const auto& [key, probe] : std::exchange(stateless_, {})) probe->end();
  if (session_) session_->client->hang_up();
  session_.emplace(std::move(opened), handshake);
}

// A stateless client may name other capabilities in each request.
std::shared_ptr<Client> MessageStream::stateless_client(json::View meta) {
  require_stateless_revision(stated_revision(meta));
  const std::string key = json::canonical(meta[mcp::meta::client_capabilities]);
  if (const auto found = stateless_.find(key); found != stateless_.end()) return found->second;
  if (stateless_.size() == max_capability_sets)
    throw invalid_request("the client has named too many sets of capabilities");
  return stateless_[key] = add_client(stateless_traits(stream_client_->principal(), meta, *engine_.hosts.settings()));
}

std::shared_ptr<Client> MessageStream::add_client(Client::Traits traits) {
  traits.is_on_stream = stream_client_->traits().is_on_stream;
  auto client = engine_.clients.add(std::move(traits));
  std::erase_if(clients_, [](const auto& known) { return known.expired(); });
  clients_.push_back(client);
  return client;
}

std::vector<std::shared_ptr<Client>> MessageStream::clients() const {
  std::vector<std::shared_ptr<Client>> alive;
  for (const auto& known : clients_) {
    if (auto client = known.lock()) alive.push_back(std::move(client));
  }
  return alive;
}

}  // namespace tenon::gateway
