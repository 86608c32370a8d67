#pragma once

#include <tenon/services/http_client.h>

#include <tenon/task_turns.hpp>

#include "client/exchange.hpp"
#include "client/pool.hpp"

namespace tenon::http::client {

class Inflater;

/// A Response owns an Exchange and its connection, and decompresses the body. On destruction it returns the connection
/// to the pool, if that can be reused.
class Response {
 public:
  Response(Pool& pool, std::shared_ptr<const PoolKey> key, std::unique_ptr<Connection> connection, bool head_only);
  ~Response();
  Response(const Response&) = delete;
  Response& operator=(const Response&) = delete;

  Exchange& exchange() { return exchange_; }
  const ResponseHead& head() { return exchange_.head(); }

  /// Makes it ready to be read by the service's caller.
  const tenon_http_response* publish(std::string url);

  /// The start of the decoded body: as much as comes soon. `read` still returns all of it.
  std::string_view peek(Call call);

  /// The next bytes of the decoded body. Empty at its end.
  std::string_view read(Call call);
  void write(std::string_view bytes, Call call);

 private:
  void choose_decoding();
  std::string_view read_decoded(Call call);

  Pool& pool_;
  std::shared_ptr<const PoolKey> key_;
  std::unique_ptr<Connection> connection_;
  Exchange exchange_;
  std::unique_ptr<Inflater> inflater_;
  TaskTurns writing_;
  std::string peeked_;
  bool has_read_peeked_ = false;

  std::string url_;
  std::vector<tenon_pair> headers_;
  tenon_http_response abi_{};
};

}  // namespace tenon::http::client
