cmake_minimum_required(VERSION 3.25)
project(Tenon VERSION 0.1.0 DESCRIPTION "The tool layer for AI agents" LANGUAGES C CXX)

include(CMakeDependentOption)
option(TENON_BUILD_COMMAND "Build the tenon command, beside the library and its plugins" ${PROJECT_IS_TOP_LEVEL})
option(TENON_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(TENON_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL}
                       "TENON_BUILD_COMMAND;TENON_BUILD_EXAMPLES" OFF)
option(TENON_SKIP_UNIT_TESTS "Build all tests but the unit tests" OFF)
option(TENON_WERROR "Treat warnings as errors" OFF)
set(TENON_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Libraries.cmake)
include(cmake/Templates.cmake)
include(sdk/cmake/TenonPlugin.cmake)
tenon_platform(TENON_PLATFORM)

# Includes run one way: plugins -> sdk -> core/api <- core <- lib <- app.
add_subdirectory(core)
add_subdirectory(lib)
add_subdirectory(sdk)
add_subdirectory(plugins)
include(cmake/ShippedPlugins.cmake)
include(cmake/Install.cmake)

if(TENON_BUILD_COMMAND)
  add_subdirectory(app)
  add_subdirectory(packaging)
endif()

if(TENON_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()

if(TENON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/BuildTime.cmake)
