tenon_add_plugin(tenon_plugin_sse
  NAME sse
  DESCRIPTION "The HTTP+SSE transport of MCP 2024-11-05"
  PROVIDES transport:sse
  NEEDS http-client/1 scheduler/1
  FALLBACK_FOR http: https:
  SETTINGS message_url
  DESTINATION ${TENON_SHIPPED_PLUGINS}
  SOURCES sse_transport.cpp)
