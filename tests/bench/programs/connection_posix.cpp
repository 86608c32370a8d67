#include <poll.h>
#include <strings.h>

#include <array>
#include <charconv>
#include <stdexcept>

#include "connection.hpp"

namespace bench {
namespace {

constexpr std::string_view line_end = "\r\n";
constexpr size_t max_message_bytes = 1U << 20U;

size_t parse_size(std::string_view digits, int base) {
  size_t size = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), size, base);
  if (parsed.ec != std::errc() || size > max_message_bytes) throw std::runtime_error("a body has a bad length");
  return size;
}

/// Moves a body from the start of `input` to `body`. False if some of it has yet to come.
bool take_chunks(std::string_view& input, std::string& body) {
  for (;;) {
    const size_t digits = input.find(line_end);
    if (digits == std::string_view::npos) return false;
    const size_t size = parse_size(input.substr(0, digits), 16);
    input.remove_prefix(digits + line_end.size());
    if (input.size() < size + line_end.size()) return false;
    body += input.substr(0, size);
    input.remove_prefix(size + line_end.size());
    if (size == 0) return true;
  }
}

bool take_body(std::string_view& input, HttpMessage& message) {
  if (message.header("Transfer-Encoding") == "chunked") return take_chunks(input, message.body);
  const std::string_view length = message.header("Content-Length");
  const size_t size = length.empty() ? 0 : parse_size(length, 10);
  if (input.size() < size) return false;
  message.body = input.substr(0, size);
  input.remove_prefix(size);
  return true;
}

}  // namespace

std::string_view HttpMessage::header(std::string_view name) const {
  for (std::string_view rest = head; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find(line_end));
    rest.remove_prefix(line.size() + line_end.size());
    if (line.find(':') != name.size() || strncasecmp(line.data(), name.data(), name.size()) != 0) continue;
    return line.substr(std::min(line.find_first_not_of(' ', name.size() + 1), line.size()));
  }
  return {};
}

Connection::Connection(const Poco::Net::StreamSocket& socket) : socket_(socket) { socket_.setNoDelay(true); }

void Connection::send(std::string_view head, std::string_view body) {
  std::string message(head);
  message.append("Content-Length: ").append(std::to_string(body.size())).append("\r\n\r\n").append(body);
  socket_.sendBytes(message.data(), static_cast<int>(message.size()));
}

bool Connection::read() {
  std::array<char, 4096> buffer{};
  const int count = socket_.receiveBytes(buffer.data(), buffer.size());
  unread_.append(buffer.data(), static_cast<size_t>(count));
  if (unread_.size() > max_message_bytes) throw std::runtime_error("a message is longer than 1 MiB");
  return count > 0;
}

std::optional<HttpMessage> Connection::take() {
  const size_t blank_line = unread_.find("\r\n\r\n");
  if (blank_line == std::string::npos) return std::nullopt;
  HttpMessage message{unread_.substr(0, blank_line + line_end.size()), {}};
  std::string_view rest = std::string_view(unread_).substr(message.head.size() + line_end.size());
  if (!take_body(rest, message)) return std::nullopt;
  unread_.erase(0, unread_.size() - rest.size());
  return message;
}

std::vector<size_t> wait_for_input(std::span<const poco_socket_t> sockets, int seconds) {
  std::vector<pollfd> watched;
  watched.reserve(sockets.size());
  for (const poco_socket_t socket : sockets) watched.push_back({socket, POLLIN, 0});
  poll(watched.data(), watched.size(), seconds * 1000);
  std::vector<size_t> ready;
  for (size_t position = 0; position < watched.size(); ++position) {
    if (watched[position].revents != 0) ready.push_back(position);
  }
  return ready;
}

}  // namespace bench
