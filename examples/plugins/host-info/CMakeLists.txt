cmake_minimum_required(VERSION 3.25)
project(host-info VERSION 1.0.0 LANGUAGES C)

find_package(Tenon REQUIRED)

tenon_add_plugin(host-info
  DESCRIPTION "This machine's name, uptime, load and disk space"
  PROVIDES source:host-info
  SOURCES host_info_linux.c)
set_target_properties(host-info PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
