/* The http-server service, under the rules of <tenon/abi.h>. It serves HTTP/1.1. */
#ifndef TENON_SERVICES_HTTP_SERVER_H
#define TENON_SERVICES_HTTP_SERVER_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <tenon/abi.h>

#define TENON_HTTP_SERVER_ID "http-server/1"

/* Lives until the handler returns. */
typedef struct {
  uint32_t size;
  tenon_str method;
  tenon_str target; /* path and query, as sent */
  const tenon_pair* headers;
  size_t header_count;
  tenon_str peer;         /* the client's IP address */
  const tenon_call* call; /* cancelled when the client leaves or the listener's time to drain is up */
  void* exchange;         /* for the slots below */
} tenon_http_incoming;

typedef struct {
  uint32_t size;
  void* ctx;
  /* [concurrent], on a thread that it may block, or with on_tasks on a task. A request that is left unanswered gets a
   * 500. */
  void (*handle)(void* ctx, const tenon_http_incoming* request);
} tenon_http_handler;

typedef struct {
  uint32_t size;
  void* ctx;
  /* [concurrent] settings is JSON: {host, port, tls: {cert, key}, max_body_bytes, max_connections,
   * idle_timeout_ms, io_timeout_ms, on_tasks, awaits_vouch}. Port 0 picks a free one. A port in use is
   * TENON_UNAVAILABLE. on_tasks says that the handler keeps the rules of <tenon/services/scheduler.h>.
   * handler lives until stop. */
  tenon_status (*listen)(void* ctx, tenon_str settings, const tenon_http_handler* handler, void** listener,
                         int32_t* port, const tenon_call* call);
  /* [exclusive], never from a handler. Accepts no more, gives running handlers drain_ms, cancels
   * them, waits for them, and frees the listener. */
  void (*stop)(void* listener, int64_t drain_ms);

  /* These are called one at a time for an exchange, from any thread. */
  /* The whole body, borrowed until the handler returns. It is not read before it is asked for. */
  tenon_status (*read_body)(void* exchange, tenon_str* body, const tenon_call* call);
  tenon_status (*respond)(void* exchange, int32_t status, const tenon_pair* headers, size_t header_count,
                          tenon_str body, const tenon_call* call);
  /* In place of respond: sends the head, then each write at once. The body ends when the handler returns. */
  tenon_status (*begin_stream)(void* exchange, int32_t status, const tenon_pair* headers, size_t header_count,
                               const tenon_call* call);
  tenon_status (*write)(void* exchange, tenon_str bytes, const tenon_call* call);
  /* Optional: check size. With awaits_vouch, a connection counts towards max_connections only once a handler has
   * vouched for its client, and until then it is the first to be closed when there are too many. At the limit an idle
   * connection is closed to make room. If there is none, this fails with TENON_UNAVAILABLE. */
  tenon_status (*vouch)(void* exchange, const tenon_call* call);
} tenon_http_server;

/* NOLINTEND(modernize-*) */
#endif
