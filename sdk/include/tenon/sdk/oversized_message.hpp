// For a transport on which all requests share one stream. A message past the limit then fails only the request that it
// answers, and not those of other clients.
#pragma once

#include <string>
#include <string_view>
#include <tenon/endpoint.hpp>
#include <tenon/transport.hpp>
#include <utility>

namespace tenon::sdk {

/// A ResponseIdScanner finds the id of a JSON-RPC response in bytes that it does not keep.
class ResponseIdScanner {
 public:
  /// Takes the message's next bytes.
  void feed(std::string_view bytes) {
    for (const char byte : bytes) {
      if (is_no_object_) return;
      if (is_in_string_) {
        take_inside_string(byte);
      } else if (byte > ' ') {
        take_outside_string(byte);
      }
    }
  }

  /// The id as JSON, once the bytes so far show that the message is a response. Otherwise empty.
  std::string_view id() const { return is_response_ ? id_ : std::string_view(); }

  bool is_no_object() const { return is_no_object_; }

 private:
  void take_inside_string(char byte) {
    keep(byte);
    if (std::exchange(is_escaped_, false)) return;
    is_escaped_ = byte == '\\';
    is_in_string_ = byte != '"';
  }

  void take_outside_string(char byte) {
    constexpr std::string_view id_key = R"("id":)";
    is_no_object_ = depth_ == 0 && byte != '{';
    if (depth_ == 1 && (byte == ',' || byte == '}')) {
      if (member_.starts_with(id_key)) id_ = member_.substr(id_key.size());
      member_.clear();
    } else {
      keep(byte);
    }
    if (byte == '"') is_in_string_ = true;
    if (byte == '{' || byte == '[') ++depth_;
    if (byte == '}' || byte == ']') --depth_;
    if (member_ == R"("result":)" || member_ == R"("error":)") is_response_ = true;
  }

  void keep(char byte) {
    constexpr size_t longest_member = 64;
    if (depth_ == 1 && member_.size() < longest_member) member_ += byte;
  }

  size_t depth_ = 0;
  bool is_no_object_ = false;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  std::string member_;  ///< The start of the current top-level member, without blanks and without what is nested in it.
  std::string id_;
  bool is_response_ = false;
};

/// An OversizedMessage skips one message that is longer than the endpoint allows, or than there is memory for.
class OversizedMessage {
 public:
  enum class Cause { limit, memory };

  OversizedMessage(Endpoint endpoint, Receiver receiver, Cause cause = Cause::limit)
      : endpoint_(endpoint), receiver_(receiver), cause_(cause) {}

  /// Takes the message's next bytes, from its first. Throws Endpoint::message_too_large if it is no JSON-RPC message,
  /// or seems to have no end.
  void feed(std::string_view bytes) {
    constexpr size_t max_excess_bytes = size_t{256} << 20U;
    size_ += bytes.size();
    if (size_ > max_excess_bytes && size_ - max_excess_bytes > endpoint_.max_message_bytes())
      throw endpoint_.message_too_large();
    if (is_refused_) return;
    scanner_.feed(bytes);
    if (scanner_.is_no_object()) throw endpoint_.message_too_large();
    if (!scanner_.id().empty()) refuse();
  }

  /// Says that the message has ended.
  void finish() const {
    if (!is_refused_) endpoint_.log(LogLevel::warning, endpoint_.message_too_large().message);
  }

 private:
  void refuse() {
    is_refused_ = true;
    const std::string start = R"({"jsonrpc":"2.0","id":)" + std::string(scanner_.id());
    if (cause_ == Cause::limit && deliver_too_long(start + '}')) return;
    receiver_.deliver(start + R"(,"error":{"code":-32603,"message":"Tenon has not enough memory for the reply"}})");
  }

  /// Pads the stand-in, so that the host refuses it for its length and fails the request that it names.
  bool deliver_too_long(std::string stand_in) const {
    try {
      stand_in.resize(std::max(stand_in.size(), endpoint_.max_message_bytes() + 1), ' ');
    } catch (const std::bad_alloc&) {
      return false;
    }
    receiver_.deliver(stand_in);
    return true;
  }

  Endpoint endpoint_;
  Receiver receiver_;
  Cause cause_;
  ResponseIdScanner scanner_;
  size_t size_ = 0;
  bool is_refused_ = false;
};

}  // namespace tenon::sdk
