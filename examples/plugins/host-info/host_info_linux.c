/* A ToolSource in C99, on the bare ABI. Its one tool takes no arguments, so it needs no JSON parser. */
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <tenon/abi.h>

static tenon_str str(const char* text) { return (tenon_str){text, strlen(text)}; }

/* Writes `text` as the inside of a JSON string. `out` has room for twice its length. */
static void escape(const char* text, char* out) {
  for (; *text; ++text) {
    if (*text == '"' || *text == '\\') *out++ = '\\';
    *out++ = (char)(*text >= ' ' && *text <= '~' ? *text : '?');
  }
  *out = '\0';
}

/* A load average with two decimals. printf's %f would follow the locale of the program that loaded the plugin. */
static void format_load(unsigned long load, char* out, size_t size) {
  const unsigned long hundredths = (load * 100) >> SI_LOAD_SHIFT;
  snprintf(out, size, "%lu.%02lu", hundredths / 100, hundredths % 100);
}

/* NOLINTBEGIN(misc-unused-parameters): C99 cannot leave a parameter unnamed */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static tenon_status list_tools(void* source, tenon_str params, tenon_out result, const tenon_call* call) {
  result.put(result.ctx,
             str("{\"tools\":[{\"name\":\"host_status\","
                 "\"description\":\"This machine's name, uptime, one-minute load and space on its root disk.\","
                 "\"inputSchema\":{\"type\":\"object\",\"additionalProperties\":false},"
                 "\"annotations\":{\"readOnlyHint\":true,\"openWorldHint\":false}}]}"));
  return TENON_OK;
}

static tenon_status call_tool(void* source, tenon_str params, const tenon_peer* caller, tenon_out result,
                              const tenon_call* call) {
  struct utsname names;
  struct sysinfo info;
  struct statvfs disk;
  if (uname(&names) != 0 || sysinfo(&info) != 0 || statvfs("/", &disk) != 0) {
    const tenon_failure failure = {.size = sizeof failure, .message = str("the system does not report its state")};
    call->fail(call->failure_ctx, &failure);
    return TENON_UNAVAILABLE;
  }

  char name[2 * sizeof names.nodename];
  char load[32];
  char status[512];
  char status_as_text[2 * sizeof status];
  char json[4 * sizeof status];
  escape(names.nodename, name);
  format_load(info.loads[0], load, sizeof load);
  snprintf(status, sizeof status,
           "{\"name\":\"%s\",\"uptime_seconds\":%ld,\"load\":%s,\"disk_bytes\":%llu,\"disk_free_bytes\":%llu}", name,
           info.uptime, load, (unsigned long long)disk.f_blocks * disk.f_frsize,
           (unsigned long long)disk.f_bavail * disk.f_frsize);
  escape(status, status_as_text);
  snprintf(json, sizeof json, "{\"content\":[{\"type\":\"text\",\"text\":\"%s\"}],\"structuredContent\":%s}",
           status_as_text, status);
  result.put(result.ctx, str(json));
  return TENON_OK;
}

/* Neither the plugin nor a source has any state, so this stands for both. */
static char stateless;

static void destroy(void* object) {}

static tenon_status open_source(void* ctx, tenon_str settings, const tenon_endpoint* endpoint, const tenon_peer* owner,
                                void** source, const tenon_call* call) {
  *source = &stateless;
  return TENON_OK;
}

static tenon_status create(const tenon_host* host, tenon_str config, void** plugin, const tenon_call* call) {
  *plugin = &stateless;
  return TENON_OK;
}

static const void* get(void* plugin, const char* interface_id, const char* name) {
  static const tenon_tool_source source = {
      .size = sizeof source, .open = open_source, .list_tools = list_tools, .call_tool = call_tool, .destroy = destroy};
  return strcmp(interface_id, TENON_SOURCE_ID) == 0 && strcmp(name, "host-info") == 0 ? &source : NULL;
}
/* NOLINTEND(misc-unused-parameters) */

const tenon_plugin* tenon_plugin_entry(void) {
  static const tenon_plugin plugin = {sizeof plugin, TENON_ABI_VERSION, create, get, destroy};
  return &plugin;
}
