# What keeps the build short. docs/development.md has the figures.
#
# A source file here is far smaller than the headers that it includes. So neighbours are compiled together, in batches
# that are still quick to rebuild, and the headers that nearly all of them include are compiled once.
set(TENON_BATCH_BYTES 36000 CACHE STRING "How much source is compiled as one file. With 0, each file is by itself")

# Splits the C++ sources of `target` into batches of TENON_BATCH_BYTES.
function(tenon_batch_sources target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set(batch 0)
  set(bytes 0)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    # A file that includes one of these takes as long as a whole batch, and stays by itself.
    file(STRINGS ${source} slow_includes REGEX "^#include <(CLI|boost/beast)/")
    if(slow_includes)
      continue()
    endif()
    file(SIZE ${source} size)
    math(EXPR bytes "${bytes} + ${size}")
    if(bytes GREATER TENON_BATCH_BYTES)
      math(EXPR batch "${batch} + 1")
      set(bytes ${size})
    endif()
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${batch})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Sets `variable` to the targets with several C++ sources in the given folders, and in those that they add.
function(tenon_compiled_targets variable)
  set(found "")
  foreach(folder IN LISTS ARGN)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(sources ${target} SOURCES)
      if(sources MATCHES "\\.cpp;.*\\.cpp")
        list(APPEND found ${target})
      endif()
    endforeach()
    get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
    tenon_compiled_targets(below ${subfolders})
    list(APPEND found ${below})
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# CMAKE_UNITY_BUILD asks for CMake's own batches instead.
if(CMAKE_UNITY_BUILD OR NOT TENON_BATCH_BYTES)
  return()
endif()

file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
add_library(tenon_common_headers OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
target_link_libraries(tenon_common_headers PRIVATE tenon_api)
# None of Tenon's own: g++ knows a `#pragma once` header by its time, which ccache ignores, so a checkout would break the build.
target_precompile_headers(tenon_common_headers PRIVATE
  <algorithm> <atomic> <charconv> <chrono> <condition_variable> <deque> <filesystem> <functional> <list> <map> <memory>
  <mutex> <optional> <set> <shared_mutex> <span> <thread> <unordered_map> <unordered_set>)

tenon_compiled_targets(targets ${PROJECT_SOURCE_DIR})
foreach(target IN LISTS targets)
  tenon_batch_sources(${target})
  # The others are compiled with other flags: programs as such, and plugins with Poco's definitions.
  get_target_property(type ${target} TYPE)
  if(type MATCHES "OBJECT|STATIC")
    target_precompile_headers(${target} REUSE_FROM tenon_common_headers)
  endif()
endforeach()
