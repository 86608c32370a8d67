// The framing of RFC 6455, as a client sees it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <tenon/endpoint.hpp>
#include <tenon/services/http_client.hpp>
#include <utility>

namespace websocket {

enum class Opcode : uint8_t { continuation = 0, text = 1, binary = 2, close = 8, ping = 9, pong = 10 };

constexpr unsigned final_bit = 0x80;
constexpr unsigned reserved_bits = 0x70;
constexpr unsigned opcode_bits = 0x0f;
constexpr unsigned control_bit = 0x08;
constexpr unsigned mask_bit = 0x80;
constexpr unsigned length_in_two_bytes = 126;
constexpr unsigned length_in_eight_bytes = 127;
constexpr size_t mask_size = 4;

inline std::string to_big_endian(uint64_t number, size_t size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

inline uint64_t from_big_endian(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

/// One final frame. `mask` is mask_size bytes that nobody can predict.
inline std::string encode_frame(Opcode opcode, std::string_view payload, std::string_view mask) {
  std::string frame = to_big_endian(final_bit | static_cast<unsigned>(opcode), 1);
  if (payload.size() < length_in_two_bytes) {
    frame += to_big_endian(mask_bit | payload.size(), 1);
  } else if (payload.size() <= UINT16_MAX) {
    frame += to_big_endian(mask_bit | length_in_two_bytes, 1) + to_big_endian(payload.size(), 2);
  } else {
    frame += to_big_endian(mask_bit | length_in_eight_bytes, 1) + to_big_endian(payload.size(), 8);
  }
  const size_t start = frame.append(mask).size();
  frame += payload;
  for (size_t i = 0; i < payload.size(); ++i) frame[start + i] = static_cast<char>(payload[i] ^ mask[i % mask_size]);
  return frame;
}

/// A control frame, or a whole message with its fragments joined.
struct Incoming {
  Opcode opcode;
  std::string payload;
};

class FrameReader {
 public:
  FrameReader(tenon::HttpResponse& stream, tenon::Endpoint endpoint) : stream_(stream), endpoint_(endpoint) {}

  Incoming next(tenon::Call call) {
    for (;;) {
      const Head head = read_head(call);
      if (head.control) return {head.opcode, read(head.length, call)};

      const bool continues = head.opcode == Opcode::continuation;
      if (continues != fragmented_) throw violation("a fragment out of order");
      // Checked before a byte is kept, so that a declared length alone costs nothing.
      if (head.length > endpoint_.max_message_bytes() - message_.size()) throw endpoint_.message_too_large();
      append(message_, head.length, call);
      fragmented_ = !head.final;
      if (head.final) return {Opcode::text, std::exchange(message_, {})};
    }
  }

 private:
  struct Head {
    Opcode opcode;
    bool final;
    bool control;
    uint64_t length;
  };

  static tenon::Error violation(const std::string& what) {
    return {tenon::Status::protocol, "the server broke the WebSocket protocol: it sent " + what};
  }

  Head read_head(tenon::Call call) {
    const uint64_t first = from_big_endian(read(1, call));
    const uint64_t second = from_big_endian(read(1, call));
    Head head{static_cast<Opcode>(first & opcode_bits), (first & final_bit) != 0, (first & control_bit) != 0, second};
    if ((first & reserved_bits) != 0) throw violation("a frame for an extension that was not agreed");
    if ((second & mask_bit) != 0) throw violation("a masked frame");
    if (head.opcode > (head.control ? Opcode::pong : Opcode::binary)) throw violation("an unknown kind of frame");
    if (head.control && (!head.final || second >= length_in_two_bytes)) throw violation("a long control frame");
    if (second == length_in_two_bytes) head.length = from_big_endian(read(2, call));
    if (second == length_in_eight_bytes) head.length = from_big_endian(read(8, call));
    return head;
  }

  std::string read(size_t count, tenon::Call call) {
    std::string bytes;
    append(bytes, count, call);
    return bytes;
  }

  void append(std::string& bytes, size_t count, tenon::Call call) {
    while (count > 0) {
      if (unread_.empty()) unread_ = stream_.read(call);
      if (unread_.empty()) throw tenon::Error(tenon::Status::unavailable, "the server hung up without a close frame");
      const size_t taken = std::min(count, unread_.size());
      bytes += unread_.substr(0, taken);
      unread_.remove_prefix(taken);
      count -= taken;
    }
  }

  tenon::HttpResponse& stream_;
  tenon::Endpoint endpoint_;
  std::string_view unread_;  // borrowed from the stream until its next read
  std::string message_;
  bool fragmented_ = false;
};

}  // namespace websocket
