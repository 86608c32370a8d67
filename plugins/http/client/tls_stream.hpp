#pragma once

#include <Poco/Net/SecureStreamSocket.h>

#include <memory>
#include <tenon/mutex.hpp>

#include "client/stream.hpp"

namespace tenon::http::client {

/// A Stream inside TLS. An end with no close_notify counts as a break.
class TlsStream : public Stream {
 public:
  /// Sets up a context for connect().
  static void prepare(Poco::Net::Context& context, bool verify);

  /// Runs a client's handshake.
  static std::unique_ptr<TlsStream> connect(const Stream& plain, const Poco::Net::Context::Ptr& context,
                                            std::string_view host, Call call);

  TlsStream(const Stream& plain, const Poco::Net::SecureStreamSocket& secure);
  ~TlsStream() override;

  std::optional<size_t> try_read(std::span<char> space) override;
  size_t try_write(std::string_view bytes) override;

 private:
  template <class Operation>
  int run(Operation operation);

  Mutex mutex_;  // OpenSSL takes one call at a time
  std::optional<Poco::Net::SecureStreamSocket> secure_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::http::client
