cmake_minimum_required(VERSION 3.25)
project(Tenon VERSION 0.1.0 DESCRIPTION "The tool layer for AI agents" LANGUAGES C CXX)

option(TENON_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TENON_SKIP_UNIT_TESTS "Build all tests but the unit tests" OFF)
option(TENON_WERROR "Treat warnings as errors" OFF)
set(TENON_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Templates.cmake)
include(sdk/cmake/TenonPlugin.cmake)
tenon_platform(TENON_PLATFORM)

# Includes run one way: plugins -> sdk -> core/api <- core <- app.
add_subdirectory(core)
add_subdirectory(sdk)
add_subdirectory(plugins)
add_subdirectory(app)
add_subdirectory(examples)

include(cmake/Install.cmake)

if(TENON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
