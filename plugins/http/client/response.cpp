#include "client/response.hpp"

#include <fmt/core.h>

#include <charconv>
#include <tenon/http_syntax.hpp>
#include <utility>

#include "client/gzip.hpp"

namespace tenon::http::client {
namespace {

using namespace std::chrono_literals;

/// A request that crosses the server's close is lost, so a connection is given up before the server does it.
Millis max_idle_time(const ResponseHead& head) {
  constexpr Millis longest = 50s;  // load balancers commonly allow 60
  constexpr std::string_view label = "timeout=";
  const std::string_view advice = head.header("Keep-Alive");
  const size_t at = advice.find(label);
  if (at == std::string_view::npos) return longest;
  int seconds = 0;
  std::from_chars(advice.data() + at + label.size(), advice.data() + advice.size(), seconds);
  return std::clamp<Millis>(std::chrono::seconds(seconds) - 1s, 500ms, longest);
}

bool names_one_of(std::string_view text, std::initializer_list<std::string_view> names) {
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view name) { return equal_ignoring_case(text, name); });
}

/// tinyproxy serves one request on a connection, and yet sends no `Connection: close`.
bool promises_keep_alive(const ResponseHead& head) {
  return equal_ignoring_case(head.header("Connection"), "keep-alive") ||
         equal_ignoring_case(head.header("Proxy-Connection"), "keep-alive");
}

}  // namespace

Response::Response(Pool& pool, std::shared_ptr<const PoolKey> key, std::unique_ptr<Connection> connection,
                   bool head_only)
    : pool_(pool), key_(std::move(key)), connection_(std::move(connection)), exchange_(*connection_, head_only) {}

Response::~Response() {
  if (!exchange_.finish() || (key_->forwarded && !promises_keep_alive(head()))) return;
  pool_.put(std::move(key_), std::move(connection_), max_idle_time(head()));
}

void Response::choose_decoding() {
  // Other values, such as "identity" or a misplaced "utf-8", leave the body as it is.
  const std::string_view coding = head().header("Content-Encoding");
  if (names_one_of(coding, {"br", "zstd", "compress"})) {
    throw Error(Status::unsupported, fmt::format("the response is compressed with {}, and Tenon reads gzip", coding),
                "If the server's headers set Accept-Encoding, remove it.");
  }
  if (head().status != 101 && names_one_of(coding, {"gzip", "x-gzip", "deflate"})) {
    inflater_ = std::make_unique<Inflater>();
    std::erase_if(exchange_.head().headers, [](const auto& header) {
      return names_one_of(header.first, {"Content-Encoding", "Content-Length"});
    });
  }
}

const tenon_http_response* Response::publish(std::string url) {
  choose_decoding();
  url_ = std::move(url);
  headers_ = bridge::to_abi(head().headers);
  abi_ = {sizeof(tenon_http_response), head().status, bridge::to_abi(url_), headers_.data(), headers_.size(), this};
  return &abi_;
}

std::string_view Response::peek(Call call) {
  constexpr size_t enough_bytes = 65536;
  const CallScope soon(call, 2s);
  try {
    choose_decoding();
    while (peeked_.size() < enough_bytes) {
      const std::string_view bytes = read_decoded(soon);
      if (bytes.empty()) break;
      peeked_ += bytes;
    }
  } catch (const Error&) {
    // What has come will do.
  }
  return peeked_;
}

std::string_view Response::read(Call call) {
  if (!peeked_.empty() && !std::exchange(has_read_peeked_, true)) return peeked_;
  return read_decoded(call);
}

std::string_view Response::read_decoded(Call call) {
  if (!inflater_) return exchange_.read(call);
  for (;;) {
    if (const std::string_view bytes = inflater_->next(); !bytes.empty()) return bytes;
    const std::string_view packed = exchange_.read(call);
    if (packed.empty()) break;
    inflater_->feed(packed);
  }
  if (!inflater_->complete()) throw Error(Status::unavailable, "the response was truncated inside its compressed data");
  return {};
}

void Response::write(std::string_view bytes, Call call) {
  if (head().status != 101) throw Error(Status::invalid, "only a connection that was upgraded can be written to");
  const auto turn = writing_.take(call);
  connection_->stream().write(bytes, call);
}

}  // namespace tenon::http::client
