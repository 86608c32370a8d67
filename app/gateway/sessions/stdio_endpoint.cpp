// MCP's stdio transport: one JSON-RPC message on each line. The file descriptors stay the caller's.
#include <algorithm>
#include <array>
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

  /// Nothing at the end of input, or once stopped. Skips a line that is too long, and throws Status::too_large.
  std::optional<std::string> next();

 private:
  bool read_more();

  const os::CancellableStream stream_;
  const size_t longest_;
  std::string unread_;
  size_t position_ = 0;
  bool at_end_ = false;
};

/// For many threads at once.
class LineWriter : public Channel {
 public:
  LineWriter(int descriptor, Call stop) : stream_(descriptor, stop) {}

  bool send(std::string_view message) noexcept override;

 private:
  const os::CancellableStream stream_;
  TaskMutex mutex_;
  bool is_broken_ TENON_GUARDED_BY(mutex_) = false;
};

std::optional<std::string> LineReader::next() {
  std::string line;
  size_t length = 0;
  while (position_ < unread_.size() || read_more()) {
    const size_t end = std::min(unread_.find('\n', position_), unread_.size());
    length += end - position_;
    if (length <= longest_) line.append(unread_, position_, end - position_);
    position_ = end + 1;
    if (end < unread_.size()) break;
  }
  if (length > longest_) {
    throw Error(Status::too_large,
                "the message is longer than " + std::to_string(longest_) + " bytes (gateway.max_body_bytes)");
  }
  if (at_end_ && line.empty()) return std::nullopt;
  return line;
}

bool LineReader::read_more() {
  constexpr size_t chunk_bytes = 65536;
  std::array<char, chunk_bytes> chunk;
  const size_t count = at_end_ ? 0 : stream_.read(chunk);
  at_end_ = count == 0;
  unread_.assign(chunk.data(), count);
  position_ = 0;
  return !at_end_;
}

bool LineWriter::send(std::string_view message) noexcept {
  const std::string line = std::string(message) + '\n';
  const MutexLock lock(mutex_);
  is_broken_ = is_broken_ || !stream_.write(line);
  return !is_broken_;
}

/// False at the end of input.
bool take_line(LineReader& reader, MessageStream& stream, Channel& out) {
  try {
    std::optional<std::string> line = reader.next();
    if (!line) return false;
    if (!json::View(without_byte_order_mark(*line)).exists()) return true;
    const auto text = std::make_shared<const std::string>(std::move(*line));
    stream.take(text, parse_message(*text));
  } catch (const Error& error) {
    out.send(error_response({}, error.status == Status::too_large ? invalid_request(error.message) : error));
  }
  return true;
}

}  // namespace

void serve_stdio(Engine& engine, int in, int out, const Principal& principal, Call stop) {
  const std::shared_ptr<Client> stream_client = engine.clients.add(
      {.principal = principal, .revision = mcp::stateless_revision, .capabilities = "{}", .is_on_stream = true});
  LineWriter writer(out, stream_client->ended().call());
  MessageStream stream(engine, writer, stream_client);

  const Cancellation reading;
  const CancelLink to_stop(stop, reading);
  const CancelLink to_drain(engine.draining, reading);
  const CancelLink to_revocation(stream_client->ended(), reading);
  LineReader reader(in, engine.hosts.settings()->max_body_bytes, reading.call());
  while (take_line(reader, stream, writer)) {
  }

  stream.hang_up();
  stream.wait_until_idle(CallScope(engine.hosts.settings()->drain_timeout));
}

}  // namespace tenon::gateway
