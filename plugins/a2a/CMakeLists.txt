tenon_add_plugin(tenon_plugin_a2a
  NAME a2a
  DESCRIPTION "A2A agents as tools: versions 1.0 and 0.3, over JSON-RPC and HTTP+JSON"
  PROVIDES source:a2a
  NEEDS http-client/1 scheduler/1
  SETTINGS agent_id
  EXACT_TOOL_PREFIX a2a_agent_
  DESTINATION ${TENON_SHIPPED_PLUGINS}
  SOURCES agent_source.cpp card.cpp client.cpp delegation.cpp route.cpp task.cpp)
