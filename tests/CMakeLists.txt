find_package(GTest REQUIRED)
include(GoogleTest)

find_program(TENON_NODE node DOC "The Node.js that runs the interop and conformance tests")
if(TENON_NODE)
  set(node "${TENON_NODE}")
else()
  set(node node) # The tests fail for want of it; the build does not need it.
endif()

add_subdirectory(fixtures/plugins/probes)
if(NOT TENON_SKIP_UNIT_TESTS)
  add_subdirectory(unit)
endif()
add_subdirectory(sdk)
add_subdirectory(interop)
add_subdirectory(conformance)
add_subdirectory(bench)
