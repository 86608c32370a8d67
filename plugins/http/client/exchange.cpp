#include "client/exchange.hpp"

namespace tenon::http::client {
namespace {

constexpr int max_reads_to_finish = 8;

Error closed_before_answer() {
  return {Status::unavailable, "the server closed the connection without a whole answer"};
}

}  // namespace

void Exchange::start(std::string head, std::string_view body, Call call) {
  try {
    sent_ = write(std::exchange(head, {}), call) && write(body, call);
  } catch (const Error& error) {
    // A server that turns a request down may hang up before it has read it all. Its answer says more.
    if (error.status != Status::unavailable || error.stage == Stage::connect || !head_has_arrived()) throw;
  }
  while (!parse_head()) {
    if (!connection_.receive(call)) throw closed_before_answer();
  }
}

/// False if the server refused the request before it had taken all of it.
bool Exchange::write(std::string_view bytes, Call call) {
  Stream& stream = connection_.stream();
  while (!bytes.empty()) {
    call.check();
    const size_t taken = stream.try_write(bytes);
    bytes.remove_prefix(taken);
    if (taken > 0) continue;
    const bool answered = head_has_arrived();
    if (answered && head().status >= 300) return false;
    stream.wait(answered ? Ready::to_write : Ready::either, call);
  }
  return true;
}

bool Exchange::parse_head() {
  while (!parser_.has_head()) {
    const size_t used = parser_.put(connection_.unused()).used;
    if (used == 0) return false;
    connection_.use(used);
  }
  return true;
}

bool Exchange::head_has_arrived() {
  while (!parse_head()) {
    const Connection::ReadResult result = connection_.receive();
    if (result == Connection::ReadResult::end) throw closed_before_answer();
    if (result == Connection::ReadResult::nothing_yet) return false;
  }
  return true;
}

std::string_view Exchange::parse_body() {
  for (;;) {
    const ResponseParser::Step step = parser_.put(connection_.unused());
    connection_.use(step.used);
    if (step.used == 0 || !step.body.empty()) return step.body;
  }
}

std::string_view Exchange::read(Call call) {
  if (head().status == 101) {
    if (connection_.unused().empty()) connection_.receive(call);
    const std::string_view bytes = connection_.unused();
    connection_.use(bytes.size());
    return bytes;
  }
  try {
    for (;;) {
      if (const std::string_view bytes = parse_body(); !bytes.empty() || parser_.done()) return bytes;
      if (!connection_.receive(call) && !parser_.put_end()) {
        throw Error(Status::unavailable, "the server closed the connection");
      }
    }
  } catch (Error& error) {
    read_failed_ = true;
    if (error.status == Status::unavailable) error.message = "the response was truncated: " + error.message;
    throw;
  }
}

bool Exchange::finish() noexcept {
  if (!sent_ || read_failed_ || !parser_.has_head() || head().status == 101 || !parser_.keep_alive()) return false;
  try {
    for (int reads = 0; reads < max_reads_to_finish; ++reads) {
      while (!parse_body().empty()) {
      }
      if (parser_.done()) return connection_.unused().empty();
      if (connection_.receive() != Connection::ReadResult::bytes) break;
    }
    return false;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace tenon::http::client
