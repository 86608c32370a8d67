# Tests of Tenon as others get it: installed, with no source tree in sight.
set(TENON_TEST_PREFIX ${CMAKE_CURRENT_BINARY_DIR}/prefix CACHE INTERNAL "Where the fixture sdk_installed puts Tenon")

add_test(NAME sdk.install COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DPREFIX=${TENON_TEST_PREFIX}
                                  -P ${CMAKE_CURRENT_SOURCE_DIR}/install.cmake)
set_tests_properties(sdk.install PROPERTIES LABELS sdk FIXTURES_SETUP sdk_installed)

# tenon_add_out_of_tree_test(<name> <source folder> [<argument for cmake>...])
#
# Configures and builds a project against the installed Tenon, in <name>/ under the caller's build folder, and runs
# its tests, of which it must have one. A test that uses what was built requires the fixture <name>.
function(tenon_add_out_of_tree_test name source)
  set(flags "-O0 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror")
  cmake_path(ABSOLUTE_PATH source)
  add_test(NAME ${name} COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${source} ${CMAKE_CURRENT_BINARY_DIR}/${name} --build-generator ${CMAKE_GENERATOR} --build-noclean
    --build-options --no-warn-unused-cli -DCMAKE_PREFIX_PATH=${TENON_TEST_PREFIX}
                    -DCMAKE_C_FLAGS=${flags} -DCMAKE_CXX_FLAGS=${flags}
                    -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} ${ARGN}
    --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
  set_tests_properties(${name} PROPERTIES LABELS sdk FIXTURES_REQUIRED sdk_installed FIXTURES_SETUP ${name} TIMEOUT 600)
endfunction()

add_subdirectory(examples)
