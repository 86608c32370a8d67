// MCP's stdio transport: one JSON-RPC message on each line. The file descriptors stay the caller's.
#include <algorithm>
#include <optional>
#include <string>
#include <tenon/mutex.hpp>

#include "gateway/endpoints.hpp"
#include "gateway/errors.hpp"
#include "gateway/sessions/channel.hpp"
#include "gateway/sessions/message_stream.hpp"
#include "os/handle.hpp"

namespace tenon::gateway {
namespace {

class LineReader {
 public:
  LineReader(int descriptor, size_t longest, Call stop) : stream_(descriptor, stop), longest_(longest) {}

  /// Nothing at the end of input, or once stopped. Skips a line that is too long, or for which there is no memory, and
  /// throws.
  std::optional<std::string> next();

 private:
  bool read_more();

  const os::CancellableStream stream_;
  const size_t longest_;
  std::string buffer_ = std::string(size_t{64} << 10U, '\0');
  std::string_view unread_;
  size_t position_ = 0;
  bool at_end_ = false;
};

/// For many tasks at once.
class LineWriter : public Channel {
 public:
  LineWriter(int descriptor, const Client& client) : stream_(descriptor, client.ended().call()), client_(client) {}

  bool send(std::string_view message) noexcept override;
  bool send_reply(std::string reply) noexcept override;

 private:
  bool write_line(std::string line) TENON_REQUIRES(mutex_);

  const os::CancellableStream stream_;
  const Client& client_;
  TaskMutex mutex_;
  bool is_broken_ TENON_GUARDED_BY(mutex_) = false;
};

std::optional<std::string> LineReader::next() {
  std::string line;
  size_t length = 0;
  bool is_out_of_memory = false;
  while (position_ < unread_.size() || read_more()) {
    const size_t end = std::min(unread_.find('\n', position_), unread_.size());
    length += end - position_;
    try {
      if (length <= longest_ && !is_out_of_memory) line.append(unread_, position_, end - position_);
    } catch (const std::bad_alloc&) {
      is_out_of_memory = true;
    }
    position_ = end + 1;
    if (end < unread_.size()) break;
  }
  if (length > longest_) {
    throw Error(Status::too_large,
                "the message is longer than " + std::to_string(longest_) + " bytes (gateway.max_body_bytes)");
  }
  if (is_out_of_memory) throw no_memory_for_request();
  if (at_end_ && line.empty()) return std::nullopt;
  return line;
}

bool LineReader::read_more() {
  const size_t count = at_end_ ? 0 : stream_.read(buffer_);
  at_end_ = count == 0;
  unread_ = std::string_view(buffer_).substr(0, count);
  position_ = 0;
  return !at_end_;
}

bool LineWriter::send(std::string_view message) noexcept try {
  const MutexLock lock(mutex_);
  return write_line(std::string(message));
} catch (const std::bad_alloc&) {
  return false;
}

bool LineWriter::send_reply(std::string reply) noexcept try {
  if (reply.size() <= max_small_message_bytes) {
    const MutexLock lock(mutex_);
    return write_line(std::move(reply));
  }
  UnsentReplies::Entry unsent(client_.limits().unsent_replies, client_.principal().name, std::move(reply));
  const MutexLock lock(mutex_);
  std::string whole = unsent.take(std::string::npos);  // so that it can't be dropped half-way
  return !whole.empty() && write_line(std::move(whole));
} catch (const std::bad_alloc&) {
  return false;
}

bool LineWriter::write_line(std::string line) {
  const bool is_large = line.size() > max_small_message_bytes;  // appending could copy it
  if (!is_large) line += '\n';
  is_broken_ = is_broken_ || !stream_.write(line) || (is_large && !stream_.write("\n"));
  return !is_broken_;
}

/// Passes the lines of a client to its MessageStream, each once there is room for it.
class LineTaker {
 public:
  LineTaker(MessageStream& stream, Channel& out, const Client& client, Call stop)
      : stream_(stream), out_(out), client_(client), stop_(stop) {}

  /// False at the end of input.
  bool take_from(LineReader& reader) {
    try {
      std::optional<std::string> line = reader.next();
      if (!line) return false;
      if (json::View(without_byte_order_mark(*line)).exists()) take(std::move(*line));
    } catch (const Error& error) {
      out_.send(error_response({}, error.status == Status::too_large ? invalid_request(error.message) : error));
    } catch (const std::bad_alloc&) {
      out_.send(error_response({}, no_memory_for_request()));
    }
    return true;
  }

 private:
  void take(std::string line) {
    const auto text = std::make_shared<MessageStream::Text>();
    text->json = std::move(line);
    const json::View body = parse_message(text->json);
    if (text->json.size() > max_uncounted_bytes && !mcp::Envelope(body).is_response()) find_room(*text);
    stream_.take(text, body);
  }

  // All later lines wait meanwhile. So the wait is short, and there is none again until a line has found room.
  void find_room(MessageStream::Text& text) {
    constexpr Millis patience = std::chrono::seconds(3);
    try {
      const CallScope waiting(stop_, was_refused_ ? Millis::zero() : patience);
      text.room = client_.limits().room_for_message(client_.principal().name, text.json.size(), waiting);
    } catch (const Error& error) {
      text.refusal = error;
    }
    was_refused_ = text.refusal.has_value();
  }

  MessageStream& stream_;
  Channel& out_;
  const Client& client_;
  const Call stop_;
  bool was_refused_ = false;
};

}  // namespace

void serve_stdio(Engine& engine, int in, int out, const Principal& principal, Call stop) {
  const std::shared_ptr<Client> stream_client = engine.clients.add(
      {.principal = principal, .revision = mcp::stateless_revision, .capabilities = "{}", .is_on_stream = true});
  LineWriter writer(out, *stream_client);
  MessageStream stream(engine, writer, stream_client);

  const Cancellation reading;
  const CancelLink to_stop(stop, reading);
  const CancelLink to_drain(engine.draining, reading);
  const CancelLink to_revocation(stream_client->ended(), reading);
  LineReader reader(in, engine.hosts.settings()->max_body_bytes, reading.call());
  LineTaker taker(stream, writer, *stream_client, reading.call());
  while (taker.take_from(reader)) {
  }

  stream.hang_up();
  stream.wait_until_idle(CallScope(engine.hosts.settings()->drain_timeout));
}

}  // namespace tenon::gateway
