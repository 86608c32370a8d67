// Server-sent events, as the HTML standard defines them.
#pragma once

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/error.hpp>
#include <utility>

namespace tenon::sdk {

/// An SseEvent is one server-sent event.
struct SseEvent {
  std::string type;  ///< "message" unless the server named another.
  std::string data;

  bool operator==(const SseEvent&) const = default;
};

/// An SseCursor is what is needed to resume a stream: the id of its last event, and how long to wait first.
struct SseCursor {
  std::string last_event_id;
  std::optional<std::chrono::milliseconds> retry;
};

/// An SseParser cuts a byte stream into events, in linear time. It copies each byte of data once, and keeps no comment.
class SseParser {
 public:
  /// The limit on an event's type and id.
  static constexpr size_t max_field_bytes = 8192;

  explicit SseParser(size_t max_data_bytes, SseCursor cursor = {})
      : max_data_bytes_(max_data_bytes), id_(cursor.last_event_id), cursor_(std::move(cursor)) {}

  /// Takes bytes off the front of `bytes` until they complete an event or run out. Throws
  /// Status::too_large as soon as the data is past its limit, and Status::protocol for another field.
  std::optional<SseEvent> next(std::string_view& bytes) {
    skip_byte_order_mark(bytes);
    while (!bytes.empty()) {
      if (std::exchange(after_cr_, false) && bytes.front() == '\n') {
        bytes.remove_prefix(1);
        continue;
      }
      const auto* const end = std::find_if(bytes.begin(), bytes.end(), [](char c) { return c == '\n' || c == '\r'; });
      const auto size = static_cast<size_t>(end - bytes.begin());
      extend_line(bytes.substr(0, size));
      bytes.remove_prefix(size);
      if (bytes.empty()) break;
      after_cr_ = bytes.front() == '\r';
      bytes.remove_prefix(1);
      if (field_ != Field::undecided || !name_.empty()) {
        end_field();
      } else {
        cursor_.last_event_id = id_;
        if (std::optional<SseEvent> event = take_unfinished()) return event;
      }
    }
    return std::nullopt;
  }

  /// The event that no blank line has ended yet. The standard drops it when the stream ends.
  std::optional<SseEvent> take_unfinished() {
    SseEvent event = std::exchange(event_, {});
    if (!std::exchange(has_data_, false)) return std::nullopt;
    if (event.type.empty()) event.type = "message";
    return event;
  }

  /// For a caller that bounds the data itself, with take_data_past().
  void lift_limit() { max_data_bytes_ = SIZE_MAX; }

  /// Takes the data that the unfinished event has so far, if that is more than `bytes`. Otherwise it is empty.
  std::string take_data_past(size_t bytes) { return event_.data.size() > bytes ? std::exchange(event_.data, {}) : ""; }

  const SseCursor& cursor() const { return cursor_; }

 private:
  enum class Field { undecided, data, event, id, retry, ignored };

  static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  static constexpr size_t longest_name = 5;

  void skip_byte_order_mark(std::string_view& bytes) {
    for (; mark_bytes_ < byte_order_mark.size() && !bytes.empty(); ++mark_bytes_, bytes.remove_prefix(1)) {
      if (bytes.front() == byte_order_mark[mark_bytes_]) continue;
      name_ = byte_order_mark.substr(0, mark_bytes_);
      mark_bytes_ = byte_order_mark.size();
      return;
    }
  }

  void extend_line(std::string_view part) {
    if (field_ == Field::undecided) {
      const size_t colon = part.find(':');
      name_ += part.substr(0, std::min(colon, longest_name + 1 - name_.size()));
      if (colon == std::string_view::npos) return;
      begin_value();
      part.remove_prefix(colon + 1);
    }
    if (part.empty() || field_ == Field::ignored) return;
    if (std::exchange(at_value_start_, false) && part.front() == ' ') part.remove_prefix(1);
    if (field_ == Field::data) return add_data(part);
    if (value_.size() + part.size() > max_field_bytes) {
      throw Error(Status::protocol,
                  "an event's `" + name_ + "` is longer than " + std::to_string(max_field_bytes) + " bytes");
    }
    value_ += part;
  }

  void begin_value() {
    field_ = Field::ignored;
    if (name_ == "data") field_ = Field::data;
    if (name_ == "event") field_ = Field::event;
    if (name_ == "id") field_ = Field::id;
    if (name_ == "retry") field_ = Field::retry;
    at_value_start_ = true;
    if (field_ == Field::data && std::exchange(has_data_, true)) add_data("\n");
  }

  void add_data(std::string_view part) {
    if (event_.data.size() + part.size() > max_data_bytes_) {
      throw Error(Status::too_large, "an event is longer than " + std::to_string(max_data_bytes_) + " bytes");
    }
    event_.data += part;
  }

  void end_field() {
    if (field_ == Field::undecided) begin_value();
    if (field_ == Field::event) event_.type = value_;
    if (field_ == Field::id && value_.find('\0') == std::string::npos) id_ = value_;
    if (field_ == Field::retry) {
      uint32_t millis = 0;
      const char* end = value_.data() + value_.size();
      const auto [stop, error] = std::from_chars(value_.data(), end, millis);
      if (error == std::errc() && stop == end) cursor_.retry = std::chrono::milliseconds(millis);
    }
    field_ = Field::undecided;
    name_.clear();
    value_.clear();
  }

  size_t max_data_bytes_;
  size_t mark_bytes_ = 0;
  bool after_cr_ = false;

  // The current line.
  Field field_ = Field::undecided;
  std::string name_;  // cut once it is too long to be a known one
  std::string value_;
  bool at_value_start_ = false;

  // The current event. Its id counts only once it is whole, or resuming would skip it.
  SseEvent event_;
  bool has_data_ = false;
  std::string id_;

  SseCursor cursor_;
};

}  // namespace tenon::sdk
