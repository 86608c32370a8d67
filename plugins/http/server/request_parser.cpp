#include "server/request_parser.hpp"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <tenon/http_syntax.hpp>

#include "chunked.hpp"

namespace tenon::http::server {

class RequestParser::Beast final : public boost::beast::http::basic_parser<true> {
 public:
  explicit Beast(size_t max_body_bytes) : max_body_bytes_(max_body_bytes) {
    header_limit(max_head_bytes);
    body_limit(UINT64_MAX);
    head.headers.reserve(12);
  }

  /// How many bytes were used.
  size_t feed(std::string_view input) {
    Code code;
    const size_t used = put(boost::asio::const_buffer(input.data(), input.size()), code);
    if (code && code != boost::beast::http::error::need_more) {
      throw request_error(400, "the request is not valid HTTP/1.1: " + code.message());
    }
    return used;
  }

  RequestHead head;
  std::string body;
  bool has_chunk = false;

 private:
  using Text = boost::beast::string_view;
  using Code = boost::beast::error_code;
  using Field = boost::beast::http::field;

  static std::string_view view(Text text) { return {text.data(), text.size()}; }

  void on_request_impl(boost::beast::http::verb /*known*/, Text method, Text target, int version,
                       Code& /*error*/) override {
    head.method = view(method);
    head.target = target.starts_with('/') || target == "*" ? view(target) : take_absolute_form(view(target));
    head.is_http_1_0 = version == 10;
  }

  /// Returns the URL's path and query. Its authority takes the place of the Host header (RFC 9112, 3.2.2).
  std::string_view take_absolute_form(std::string_view url) {
    const std::string_view scheme = url.substr(0, url.find("://"));
    const std::string_view rest = url.substr(std::min(scheme.size() + 3, url.size()));
    authority_ = rest.substr(0, rest.find_first_of("/?"));
    const bool is_web = equal_ignoring_case(scheme, "http") || equal_ignoring_case(scheme, "https");
    if (!is_web || authority_.empty() || authority_.find_first_of("@#\\") != std::string_view::npos)
      throw request_error(400, "the request's target must be a path, or an HTTP URL with no user");
    head.headers.push_back({bridge::to_abi("Host"), bridge::to_abi(authority_)});
    origin_form_ = rest.substr(authority_.size());
    if (!origin_form_.starts_with('/')) origin_form_.insert(0, 1, '/');
    return origin_form_;
  }

  void on_field_impl(Field known, Text name, Text text, Code& /*error*/) override {
    const bool is_trailer = is_header_done();
    if (is_trailer) return;
    const std::string_view value = view(text);
    if (known != Field::host || authority_.empty())
      head.headers.push_back({bridge::to_abi(view(name)), bridge::to_abi(value)});
    if (known == Field::host) ++hosts_;
    if (known == Field::content_length || known == Field::transfer_encoding) check_framing(known, value);
    if (known == Field::expect && !head.is_http_1_0) {
      if (!equal_ignoring_case(value, "100-continue")) throw request_error(417, "Expect can only be 100-continue");
      head.expects_continue = true;
    }
  }

  void check_framing(Field field, std::string_view value) {
    const bool is_plain = field == Field::content_length
                              ? value.find_first_not_of("0123456789") == std::string_view::npos
                              : equal_ignoring_case(value, "chunked") && !head.is_http_1_0;
    if (std::exchange(framed_, true) || !is_plain) {
      throw request_error(400, "a body needs either one Content-Length or Transfer-Encoding: chunked");
    }
  }

  void check_room(uint64_t more) const {
    if (more <= max_body_bytes_ - body.size()) return;
    throw request_error(413, "the request's body is longer than " + std::to_string(max_body_bytes_) + " bytes",
                        Status::too_large);
  }

  void on_header_impl(Code& /*error*/) override {
    if (hosts_ > 1 || (hosts_ == 0 && !head.is_http_1_0)) throw request_error(400, "a request needs one Host header");
    check_room(content_length().value_or(0));
    head.keep_alive = keep_alive();
  }
  void on_chunk_header_impl(uint64_t size, Text /*extensions*/, Code& /*error*/) override {
    check_room(size);
    has_chunk = true;
  }
  size_t on_body_impl(Text bytes, Code& /*error*/) override {
    // Only once much of it has come, so that announcing a body takes no memory.
    constexpr size_t large_body_bytes = size_t{1} << 20U;
    if (body.size() >= large_body_bytes)
      body.reserve(std::max<uint64_t>(content_length().value_or(0), body.capacity()));
    body += view(bytes);
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes, Code& error) override { return on_body_impl(bytes, error); }

  void on_response_impl(int, Text, int, Code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Code&) override {}
  void on_finish_impl(Code&) override {}

  size_t max_body_bytes_;
  std::string_view authority_;  // these two are of a target in absolute form
  std::string origin_form_;
  int hosts_ = 0;
  bool framed_ = false;
};

RequestParser::RequestParser(size_t max_body_bytes) : beast_(std::make_unique<Beast>(max_body_bytes)) {}
RequestParser::~RequestParser() = default;

// Beast gets the head whole and without folded lines, so that every text it reports points into head_text_.
bool RequestParser::take_head(std::string& input) {
  if (searched_ == 0) input.erase(0, input.find_first_not_of("\r\n"));
  for (size_t end = input.find('\n', searched_); end < max_head_bytes; end = input.find('\n', searched_)) {
    const std::string_view line = std::string_view(input).substr(searched_, end - searched_);
    searched_ = end + 1;
    if (!line.ends_with('\r')) throw request_error(400, "each line of a request's head must end with CR LF");
    if (line[0] == ' ' || line[0] == '\t') throw request_error(400, "a header must be on one line");
    if (line.size() > 1) continue;

    head_text_.assign(input, 0, searched_);
    input.erase(0, searched_);
    beast_->feed(head_text_);
    if (!beast_->is_header_done()) throw request_error(400, "the request's head is incomplete");
    return true;
  }
  if (input.size() < max_head_bytes) return false;
  throw request_error(431, "the request's head is longer than " + std::to_string(max_head_bytes) + " bytes");
}

bool RequestParser::take_body(std::string& input) {
  if (beast_->chunked() && !beast_->has_chunk && is_part_of_empty_chunked_body(input)) return false;
  std::string_view rest = input;
  while (!beast_->is_done() && !rest.empty()) {
    const size_t used = beast_->feed(rest);
    if (used == 0) break;
    rest.remove_prefix(used);
  }
  input.erase(0, input.size() - rest.size());
  if (beast_->is_done()) {
    if (input.empty()) input.shrink_to_fit();  // the handler may wait for long
    return true;
  }
  if (input.size() >= max_head_bytes) throw request_error(400, "a chunk's header or the trailer is too long");
  return false;
}

const RequestHead& RequestParser::head() const { return beast_->head; }
std::string_view RequestParser::body() const { return beast_->body; }

}  // namespace tenon::http::server
