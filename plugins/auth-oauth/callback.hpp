#pragma once

#include <condition_variable>
#include <tenon/mutex.hpp>
#include <tenon/services/http_server.hpp>

#include "context.hpp"
#include "form.hpp"

namespace tenon::oauth {

/// Receives the answer to one authorization request: from the browser on a loopback port, or pasted.
class Callback {
 public:
  /// Listens on the configured port, else on `preferred_port` if that is free, else on any.
  Callback(const Context& context, int preferred_port, Call call);

  const std::string& redirect_uri() const { return redirect_uri_; }
  /// Only an answer that carries this counts.
  const std::string& state() const { return state_; }

  Form await(Call call);

 private:
  void listen(int port, Call call);
  void serve(const HttpExchange& exchange);
  void read_pasted(Call call);
  void accept(Form answer);

  const Context& context_;
  const std::string state_;
  std::string redirect_uri_;
  Mutex mutex_;
  std::condition_variable answered_;
  std::optional<Form> answer_ TENON_GUARDED_BY(mutex_);
  std::optional<HttpListener> listener_;  // last, so that its handlers end first
};

}  // namespace tenon::oauth
