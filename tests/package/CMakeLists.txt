# Tests of what a release ships. `./dev package --check` runs those that have to rebuild everything.
set(packages ${CMAKE_CURRENT_BINARY_DIR}/packages)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME package.make COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake -B ${packages})
add_test(NAME package.remove COMMAND ${CMAKE_COMMAND} -E rm -rf ${packages})
add_test(NAME package.deb COMMAND ${here}/try.sh deb)
add_test(NAME package.archive COMMAND ${here}/try.sh archive)
add_test(NAME package.contents COMMAND "${node}" --test ${here}/contents.test.mjs)
add_test(NAME package.exports COMMAND "${node}" --test ${here}/exports.test.mjs)

set_tests_properties(package.make PROPERTIES FIXTURES_SETUP packages)
set_tests_properties(package.remove PROPERTIES FIXTURES_CLEANUP packages)
set_tests_properties(package.deb package.archive package.contents PROPERTIES FIXTURES_REQUIRED packages)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS package TIMEOUT 600 ENVIRONMENT
  "NODE=${node};PACKAGES=${packages};BUILD=${PROJECT_BINARY_DIR};ECHO_SERVER=$<TARGET_FILE:tenon-echo-server>")
