// The parsers that take bytes as they arrive.
#include <tenon/http_syntax.hpp>
#include <tenon/sdk/line_splitter.hpp>
#include <tenon/sdk/sse.hpp>

#include "http/client/gzip.hpp"
#include "http/client/response_parser.hpp"
#include "http/server/request_parser.hpp"
#include "target.hpp"

namespace tenon::fuzz {
namespace {

/// Small, so that short inputs pass it.
constexpr size_t stream_limit = 100;

/// All that a parser gave, in order.
using Transcript = std::vector<std::string>;

Transcript read_lines(const Pieces& pieces) {
  Transcript lines;
  sdk::LineSplitter splitter(stream_limit);
  const auto take = [&](std::string_view line) {
    require(line.size() <= stream_limit && !has(line, "\n"));
    lines.emplace_back(line);
  };
  const bool fits = std::ranges::all_of(pieces, [&](const std::string& piece) { return splitter.feed(piece, take); });
  lines.emplace_back(fits ? splitter.partial() : "too long");
  return lines;
}

Transcript read_events(const Pieces& pieces) {
  Transcript seen;
  sdk::SseParser parser(stream_limit);
  try {
    for (std::string_view piece : pieces) {
      for (;;) {
        const std::optional<sdk::SseEvent> event = parser.next(piece);
        if (!event) break;
        require(event->data.size() <= stream_limit && !event->type.empty() && !has(event->data, "\r"));
        seen.insert(seen.end(), {event->type, event->data, parser.cursor().last_event_id});
      }
    }
  } catch (const Error& error) {
    seen.push_back(error.message);
  }
  const auto retry = parser.cursor().retry;
  seen.push_back(retry ? std::to_string(retry->count()) : "");
  return seen;
}

void add_header(Transcript& seen, std::string_view name, std::string_view value) {
  require(is_http_token(name) && is_header_value(value));
  seen.emplace_back(name);
  seen.emplace_back(value);
}

/// Nothing unless the response is whole. How soon a fault shows may depend on the pieces.
std::optional<Transcript> read_response(const Pieces& pieces) {
  http::client::ResponseParser parser(false);
  std::string unused;
  std::string body;
  const auto is_whole = unless_refused([&] {
    for (const std::string& piece : pieces) {
      unused += piece;
      for (auto step = parser.put(unused); step.used > 0; step = parser.put(unused)) {
        body += step.body;
        unused.erase(0, step.used);
      }
    }
    return parser.done() || parser.put_end();
  });
  if (!is_whole.value_or(false)) return std::nullopt;
  Transcript seen{std::to_string(parser.head().status), body, unused, parser.keep_alive() ? "keep" : "close"};
  for (const auto& [name, value] : parser.head().headers) add_header(seen, name, value);
  return seen;
}

/// The whole requests of one connection.
Transcript read_requests(const Pieces& pieces) {
  Transcript seen;
  std::optional<http::server::RequestParser> parser(stream_limit);
  std::string unused;
  bool has_head = false;
  const auto has_request = [&] {
    has_head = has_head || parser->take_head(unused);
    return has_head && parser->take_body(unused);
  };
  try {
    for (const std::string& piece : pieces) {
      for (unused += piece; has_request(); has_head = false) {
        const http::server::RequestHead& head = parser->head();
        require(is_http_token(head.method) && parser->body().size() <= stream_limit);
        for (const std::string_view part : {head.method, head.target, parser->body()}) seen.emplace_back(part);
        for (const auto& [name, value] : head.headers)
          add_header(seen, bridge::from_abi(name), bridge::from_abi(value));
        parser.emplace(stream_limit);
      }
    }
  } catch (const Error& error) {
    require(error.http_status / 100 == 4);
  }
  return seen;
}

std::optional<std::string> read_gzip(const Pieces& pieces) {
  http::client::Inflater inflater;
  const std::optional<std::string> unpacked = unless_refused([&] {
    std::string all;
    for (const std::string& piece : pieces) {
      inflater.feed(piece);
      for (std::string_view bytes = inflater.next(); !bytes.empty(); bytes = inflater.next()) all += bytes;
    }
    return all;
  });
  return inflater.complete() ? unpacked : std::nullopt;
}

const Target lines_target("lines", [](std::string_view input) { however_split(input, read_lines); });
const Target sse_target("sse", [](std::string_view input) { however_split(input, read_events); });
const Target response_target("http-response", [](std::string_view input) { however_split(input, read_response); });
const Target request_target("http-request", [](std::string_view input) { however_split(input, read_requests); });
const Target gzip_target("gzip", [](std::string_view input) { however_split(input, read_gzip); });

}  // namespace
}  // namespace tenon::fuzz
