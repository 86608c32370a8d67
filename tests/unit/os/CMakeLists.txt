tenon_sources(sources .)
add_executable(tenon_os_tests ${sources})
target_link_libraries(tenon_os_tests PRIVATE tenon_os GTest::gtest_main)
gtest_discover_tests(tenon_os_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)
