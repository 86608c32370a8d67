cmake_minimum_required(VERSION 3.25)
project(unix-socket VERSION 1.0.0 LANGUAGES CXX)

find_package(Tenon REQUIRED)

tenon_add_plugin(unix-socket
  DESCRIPTION "MCP over a Unix socket, one message a line"
  PROVIDES transport:unix-socket
  DEFAULT_FOR unix:
  SOURCES unix_socket.cpp)
