cmake_minimum_required(VERSION 3.25)
project(token-command VERSION 1.0.0 LANGUAGES CXX)

find_package(Tenon REQUIRED)

tenon_add_plugin(token-command
  DESCRIPTION "Bearer tokens that a command prints"
  PROVIDES auth:token-command
  SOURCES token_command.cpp run_linux.cpp)
