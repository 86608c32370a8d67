cmake_minimum_required(VERSION 3.25)
project(websocket VERSION 1.0.0 LANGUAGES CXX)

find_package(Tenon REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

tenon_add_plugin(websocket
  DESCRIPTION "MCP over WebSocket"
  PROVIDES transport:websocket
  NEEDS http-client/1
  DEFAULT_FOR ws: wss:
  SOURCES websocket.cpp)
target_link_libraries(websocket PRIVATE OpenSSL::Crypto)
