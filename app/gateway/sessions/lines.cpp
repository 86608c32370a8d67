#include "gateway/sessions/lines.hpp"

#include <algorithm>
#include <array>

namespace tenon::gateway {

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

}  // namespace tenon::gateway
