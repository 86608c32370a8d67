# Builds an example plugin against the installed SDK. Its test is <name>.test.mjs, run on the installed command.
function(add_example_test name)
  tenon_add_out_of_tree_test(sdk.example.${name} ${PROJECT_SOURCE_DIR}/examples/plugins/${name}
    -DCMAKE_PROJECT_INCLUDE=${CMAKE_CURRENT_SOURCE_DIR}/add_suite.cmake -DNODE=${node} ${ARGN})
  set_property(TEST sdk.example.${name} APPEND PROPERTY ENVIRONMENT
    TENON_BIN=${TENON_TEST_PREFIX}/bin/tenon EXAMPLE_BUILDS=${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_example_test(host-info)
add_example_test(token-command)
# Another compiler than the host's, to show that the ABI holds.
add_example_test(unix-socket -DCMAKE_CXX_COMPILER=clang++-16)
add_example_test(websocket)
set_property(TEST sdk.example.websocket APPEND PROPERTY FIXTURES_REQUIRED sdk.example.token-command)
