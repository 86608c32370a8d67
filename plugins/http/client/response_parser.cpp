// Poco's parser is not used: it misses truncation, caps a header at 8 KiB and decodes values that must stay as sent.
#include "client/response_parser.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <limits>
#include <tenon/http_syntax.hpp>

#include "chunked.hpp"

namespace tenon::http::client {
namespace {

boost::asio::const_buffer as_buffer(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

constexpr std::string_view bare_status_line = "HTTP/1.1 200";

/// Whether it ends in a bare LF, or lacks the space after the status. Beast refuses both, and other clients don't.
bool has_loose_status_line(std::string_view input) {
  const size_t end = input.find_first_of("\r\n");
  return input.starts_with("HTTP/1.") && end != std::string_view::npos &&
         (input[end] == '\n' || end == bare_status_line.size());
}

}  // namespace

std::string_view ResponseHead::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (equal_ignoring_case(key, name)) return value;
  }
  return {};
}

class ResponseParser::Beast final : public boost::beast::http::basic_parser<false> {
 public:
  explicit Beast(bool head_only) {
    skip(head_only);
    header_limit(max_head_bytes);
    body_limit(std::numeric_limits<uint64_t>::max());
  }

  /// Like put, but for heads of either form that has_loose_status_line() knows.
  size_t put_head(std::string_view input, boost::beast::error_code& code) {
    if (head.status != 0 || !has_loose_status_line(input)) return put(as_buffer(input), code);
    std::string strict;
    for (size_t start = 0, end = input.find('\n'); end != std::string_view::npos; end = input.find('\n', start)) {
      std::string_view line = input.substr(start, end - start);
      if (line.ends_with('\r')) line.remove_suffix(1);
      strict.append(line).append(start == 0 && line.size() == bare_status_line.size() ? " \r\n" : "\r\n");
      start = end + 1;
      if (!line.empty()) continue;
      put(as_buffer(strict), code);
      return start;
    }
    code = boost::beast::http::error::need_more;
    return 0;
  }

  ResponseHead head;
  std::string_view body;
  bool has_chunk = false;

 private:
  using Text = boost::beast::string_view;
  using Code = boost::beast::error_code;

  void on_response_impl(int status, Text /*reason*/, int /*version*/, Code& /*error*/) override {
    head.status = status;
    head.headers.reserve(8);
  }
  void on_field_impl(boost::beast::http::field /*known*/, Text name, Text value, Code& /*error*/) override {
    const bool is_trailer = is_header_done();
    if (!is_trailer) head.headers.emplace_back(name.to_string(), value.to_string());
  }
  size_t on_body_impl(Text bytes, Code& /*error*/) override {
    body = {bytes.data(), bytes.size()};
    return bytes.size();
  }
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Code& /*error*/) override { has_chunk = true; }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes, Code& error) override { return on_body_impl(bytes, error); }

  void on_request_impl(boost::beast::http::verb, Text, Text, int, Code&) override {}
  void on_header_impl(Code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Code&) override {}
  void on_finish_impl(Code&) override {}
};

ResponseParser::ResponseParser(bool head_only) : head_only_(head_only), beast_(std::make_unique<Beast>(head_only)) {}
ResponseParser::~ResponseParser() = default;

ResponseParser::Step ResponseParser::put(std::string_view input) {
  using boost::beast::http::error;
  if (input.empty() || done()) return {};
  const bool in_head = !has_head();
  if (!in_head && beast_->chunked() && !beast_->has_chunk && is_part_of_empty_chunked_body(input)) return {};
  boost::beast::error_code code;
  const size_t used = in_head ? beast_->put_head(input, code) : beast_->put(as_buffer(input), code);
  if (in_head) head_bytes_ += used;

  const bool stuck = code == error::need_more && input.size() - used >= max_head_bytes;
  if (stuck || code == error::header_limit || head_bytes_ > max_head_bytes) {
    throw Error(Status::too_large,
                "the response's headers are longer than " + std::to_string(max_head_bytes) + " bytes");
  }
  if (code && code != error::need_more) {
    throw Error(Status::protocol, "the response is not valid HTTP/1.1: " + code.message(),
                in_head ? "Check the scheme and the port in the url." : "");
  }
  if (has_head() && head().status / 100 == 1 && head().status != 101) beast_ = std::make_unique<Beast>(head_only_);
  return {used, std::exchange(beast_->body, {})};
}

bool ResponseParser::put_end() {
  if (!has_head()) return false;
  boost::beast::error_code code;
  beast_->put_eof(code);
  return !code;
}

bool ResponseParser::started() const { return head_bytes_ > 0 || beast_->got_some(); }
bool ResponseParser::has_head() const { return beast_->is_header_done(); }
bool ResponseParser::done() const { return beast_->is_done(); }
bool ResponseParser::keep_alive() const { return beast_->keep_alive(); }
ResponseHead& ResponseParser::head() { return beast_->head; }

}  // namespace tenon::http::client
