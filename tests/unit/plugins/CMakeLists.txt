# These load the built plugins and drive them through the C ABI, with no core.
tenon_sources(sources .)
add_executable(tenon_plugin_tests ${sources})
target_link_libraries(tenon_plugin_tests PRIVATE tenon_sdk GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
target_include_directories(tenon_plugin_tests PRIVATE ..)
target_compile_definitions(tenon_plugin_tests PRIVATE
  TENON_STDIO_LIBRARY="$<TARGET_FILE:tenon_plugin_stdio>"
  TENON_STDIO_DIRECTORY="$<TARGET_PROPERTY:tenon_plugin_stdio,TENON_PLUGIN_DIRECTORY>")
add_dependencies(tenon_plugin_tests tenon_plugin_stdio)
gtest_discover_tests(tenon_plugin_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)
