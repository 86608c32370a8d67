# The official MCP conformance suite, with the embedding API as the client. One CTest test for each revision.
add_executable(tenon-conformance-driver driver.cpp scenarios.cpp)
target_include_directories(tenon-conformance-driver PRIVATE ../unit)
target_link_libraries(tenon-conformance-driver PRIVATE Tenon::tenon GTest::gtest)
add_dependencies(tenon-conformance-driver tenon) # for the plugins

foreach(revision IN ITEMS 2025-11-25 2026-07-28)
  add_test(NAME conformance.client.${revision}
           COMMAND "${node}" ${CMAKE_CURRENT_SOURCE_DIR}/run.js $<TARGET_FILE:tenon-conformance-driver> ${revision})
  # The suite times a reconnection, so it should not compete with other tests.
  set_tests_properties(conformance.client.${revision} PROPERTIES LABELS conformance TIMEOUT 600 RUN_SERIAL ON)
endforeach()
