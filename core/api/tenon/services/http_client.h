/* The http-client service, under the rules of <tenon/abi.h>.
 *
 * It alone deals with pooling, proxies, TLS, redirects, compression and credentials. The endpoint's static
 * headers and AuthProvider are used only for requests to the origin of the endpoint's own URL.
 * A redirect to another origin is a failure whose detail is that address, without its query. */
#ifndef TENON_SERVICES_HTTP_CLIENT_H
#define TENON_SERVICES_HTTP_CLIENT_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <tenon/abi.h>

#define TENON_HTTP_CLIENT_ID "http-client/1"

/* Leave out the endpoint's AuthProvider, and return a 401 or 403 as it is. */
#define TENON_HTTP_ANONYMOUS 1U

typedef struct {
  uint32_t size;
  uint32_t flags;
  tenon_str method;
  tenon_str url; /* http or https; ws and wss count as the same */
  const tenon_pair* headers;
  size_t header_count;
  tenon_str body;
} tenon_http_request;

/* Lives until close. */
typedef struct {
  uint32_t size;
  int32_t status;
  tenon_str url; /* after redirects */
  const tenon_pair* headers;
  size_t header_count;
  void* body; /* for read, write and close */
} tenon_http_response;

typedef struct {
  uint32_t size;
  void* ctx;
  /* [concurrent] Returns once the response's head has come, whatever its status. A failure carries
   * TENON_FAILURE_NOT_RUN if the server cannot have acted on the request. */
  tenon_status (*send)(void* ctx, const tenon_endpoint* endpoint, const tenon_http_request* request,
                       const tenon_http_response** response, const tenon_call* call);
  /* [one at a time] Gives the next bytes of the decoded body as soon as there are any, borrowed until the
   * next read, and no bytes at its proper end. A truncated body is a failure. After a 101 it reads the
   * raw stream. A read that times out or is cancelled leaves the body fit only for close. */
  tenon_status (*read)(void* body, tenon_str* bytes, const tenon_call* call);
  /* [concurrent], also with a read. Only after a 101: writes all of bytes to the raw stream. */
  tenon_status (*write)(void* body, tenon_str bytes, const tenon_call* call);
  /* [exclusive] Never waits. The connection is used again if all of the body has arrived. */
  void (*close)(void* body);
} tenon_http_client;

/* NOLINTEND(modernize-*) */
#endif
