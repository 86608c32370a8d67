/* A transport, an auth scheme and a source, written against version 1 of the ABI. It must never need a change.
 * Each tool answers with what the host handed over, so a member that has moved shows in the result. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

#define TEXT(str) (int)(str).size, (str).data /* for %.*s */
#define TOOL(name) "{\"name\":\"" name "\",\"inputSchema\":{\"type\":\"object\"}}"

typedef struct {
  char text[2048];
} Buffer;

static tenon_str str(const char* text) { return (tenon_str){text, strlen(text)}; }

static void keep(void* buffer, tenon_str text) { snprintf(buffer, sizeof(Buffer), "%.*s", TEXT(text)); }

static int has(tenon_str text, const char* part) {
  Buffer whole;
  keep(&whole, text);
  return strstr(whole.text, part) != NULL;
}

static tenon_status put(tenon_out out, const char* text) {
  out.put(out.ctx, str(text));
  return TENON_OK;
}

/* ---- The transport is its own server, and sends nothing anywhere. Its tool `renew` acts as if it met a 401. ---- */

typedef struct {
  const tenon_endpoint* endpoint;
  const tenon_receiver* receiver;
} Connection;

static tenon_status open_connection(void* ctx, tenon_str settings, const tenon_endpoint* endpoint,
                                    const tenon_receiver* receiver, void** connection, const tenon_call* call) {
  (void)ctx, (void)settings, (void)call;
  Connection* opened = malloc(sizeof *opened);
  if (!opened) return TENON_INTERNAL;
  *opened = (Connection){endpoint, receiver};
  *connection = opened;
  return TENON_OK;
}

static void keep_header(void* buffer, tenon_pair header) {
  snprintf(buffer, sizeof(Buffer), "%.*s: %.*s", TEXT(header.name), TEXT(header.value));
}

static tenon_status get_header(const tenon_endpoint* endpoint, int renew, Buffer* header, const tenon_call* call) {
  if (!endpoint->authorize) return TENON_OK;
  uint64_t generation = 0;
  const tenon_pairs_out out = {header, keep_header};
  tenon_status status = endpoint->authorize(endpoint->ctx, str("POST"), endpoint->url, out, &generation, call);
  if (status != TENON_OK || !renew) return status;
  const tenon_pair demand = {str("WWW-Authenticate"), str("Frozen")};
  status = endpoint->challenge(endpoint->ctx, generation, 401, &demand, 1, call);
  return status == TENON_OK ? get_header(endpoint, 0, header, call) : status;
}

static tenon_status send_message(void* self, const tenon_message* message, const tenon_receiver* reply,
                                 const tenon_call* call) {
  (void)reply;
  const Connection* connection = self;
  if (message->kind != TENON_MESSAGE_REQUEST) return TENON_OK;

  Buffer result;
  if (has(message->method, "initialize")) {
    keep(&result, str("{\"protocolVersion\":\"2025-11-25\",\"capabilities\":{\"tools\":{}},"
                      "\"serverInfo\":{\"name\":\"frozen\",\"version\":\"1\"}}"));
  } else if (has(message->method, "tools/list")) {
    keep(&result, str("{\"tools\":[" TOOL("report") "," TOOL("renew") "]}"));
  } else {
    Buffer header = {""};
    const tenon_status status = get_header(connection->endpoint, has(message->name, "renew"), &header, call);
    if (status != TENON_OK) return status;
    snprintf(result.text, sizeof result,
             "{\"content\":[],\"structuredContent\":{\"url\":\"%.*s\",\"revision\":\"%.*s\",\"header\":\"%.200s\"}}",
             TEXT(connection->endpoint->url), TEXT(message->protocol_version), header.text);
  }

  Buffer request;
  keep(&request, message->json);
  const char* id = strstr(request.text, "\"id\":");
  if (!id) return TENON_PROTOCOL;
  char response[2 * sizeof result];
  snprintf(response, sizeof response, "{\"jsonrpc\":\"2.0\",\"id\":%ld,\"result\":%s}",
           strtol(id + strlen("\"id\":"), NULL, 10), result.text);
  connection->receiver->message(connection->receiver->ctx, str(response));
  return TENON_OK;
}

static void do_nothing(void* self) { (void)self; }

/* ---- The auth scheme's token is the number of challenges that it has met. ---- */

static tenon_status open_auth(void* ctx, tenon_str settings, const tenon_endpoint* endpoint, void** auth,
                              const tenon_call* call) {
  (void)ctx, (void)settings, (void)endpoint, (void)call;
  *auth = calloc(1, sizeof(uint64_t));
  return *auth ? TENON_OK : TENON_INTERNAL;
}

static tenon_status authorize(void* auth, tenon_str method, tenon_str url, tenon_pairs_out headers,
                              uint64_t* generation, const tenon_call* call) {
  (void)url, (void)call;
  *generation = *(uint64_t*)auth;
  Buffer value;
  snprintf(value.text, sizeof value, "%.*s %d", TEXT(method), (int)*generation);
  headers.add(headers.ctx, (tenon_pair){str("X-Frozen"), str(value.text)});
  return TENON_OK;
}

static tenon_status challenge(void* auth, uint64_t generation, int32_t http_status, const tenon_pair* headers,
                              size_t header_count, const tenon_call* call) {
  (void)call;
  if (http_status != 401 || header_count != 1 || !has(headers->value, "Frozen")) return TENON_UNSUPPORTED;
  *(uint64_t*)auth = generation + 1;
  return TENON_OK;
}

/* ---- The source ---- */

typedef struct {
  const tenon_host* host;
  Buffer config;
  tenon_tool_source source_table;
} Plugin;

typedef struct {
  const Plugin* plugin;
  const tenon_endpoint* endpoint;
  Buffer settings;
} Source;

static tenon_status open_source(void* plugin, tenon_str settings, const tenon_endpoint* endpoint,
                                const tenon_peer* owner, void** source, const tenon_call* call) {
  (void)owner, (void)call;
  Source* opened = malloc(sizeof *opened);
  if (!opened) return TENON_INTERNAL;
  *opened = (Source){plugin, endpoint, {""}};
  keep(&opened->settings, settings);
  *source = opened;
  endpoint->log(endpoint->ctx, TENON_LOG_WARNING, str("the frozen source is open"));
  return TENON_OK;
}

static tenon_status list_tools(void* source, tenon_str params, tenon_out result, const tenon_call* call) {
  (void)source, (void)params, (void)call;
  return put(result, "{\"tools\":[" TOOL("report") "," TOOL("fail") "]}");
}

static tenon_status call_tool(void* self, tenon_str params, const tenon_peer* caller, tenon_out result,
                              const tenon_call* call) {
  const Source* source = self;
  if (has(params, "\"fail\"")) {
    const tenon_failure failure = {
        sizeof failure, TENON_FAILURE_NOT_RUN, TENON_STAGE_SIGN_IN, 0, str("it is frozen"), str("thaw it"), str("")};
    call->fail(call->failure_ctx, &failure);
    return TENON_DENIED;
  }
  caller->notify(caller->ctx, str("notifications/message"), str("{\"level\":\"warning\",\"data\":\"a frozen note\"}"));
  const int may_go_on = call->remaining_ms(call->ctx) > 0 && !call->cancelled(call->ctx);
  char text[4 * sizeof(Buffer)];
  snprintf(text, sizeof text,
           "{\"content\":[],\"structuredContent\":{\"directory\":\"%.*s\",\"config\":%s,\"name\":\"%.*s\","
           "\"settings\":%s,\"max_message_bytes\":%llu,\"params\":%.*s,\"may_go_on\":%d}}",
           TEXT(source->plugin->host->directory), source->plugin->config.text, TEXT(source->endpoint->name),
           source->settings.text, (unsigned long long)source->endpoint->max_message_bytes, TEXT(params), may_go_on);
  return put(result, text);
}

/* ---- The plugin ---- */

static tenon_status create(const tenon_host* host, tenon_str config, void** plugin, const tenon_call* call) {
  (void)call;
  Plugin* made = malloc(sizeof *made);
  if (!made) return TENON_INTERNAL;
  *made = (Plugin){host, {""}, {sizeof(tenon_tool_source), made, open_source, list_tools, call_tool, .destroy = free}};
  keep(&made->config, config);
  *plugin = made;
  host->log(host->ctx, TENON_LOG_WARNING, str("the frozen plugin is made"));
  return TENON_OK;
}

static const void* get(void* plugin, const char* interface_id, const char* name) {
  (void)name;
  static const tenon_transport transport = {
      sizeof transport, TENON_TRANSPORT_HANDSHAKE_ONLY, NULL, open_connection, send_message, do_nothing, free, NULL};
  static const tenon_auth auth = {sizeof auth, NULL, open_auth, authorize, challenge, .destroy = free};
  if (strcmp(interface_id, TENON_TRANSPORT_ID) == 0) return &transport;
  if (strcmp(interface_id, TENON_AUTH_ID) == 0) return &auth;
  return strcmp(interface_id, TENON_SOURCE_ID) == 0 ? &((Plugin*)plugin)->source_table : NULL;
}

const tenon_plugin* tenon_plugin_entry(void) {
  static const tenon_plugin entry = {sizeof entry, TENON_ABI_VERSION, create, get, free};
  return &entry;
}
