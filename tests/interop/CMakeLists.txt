# Each *.test.mjs drives the built program as a user would, and is one CTest test.
file(GLOB suites CONFIGURE_DEPENDS *.test.mjs)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME interop.${name} COMMAND "${node}" --test "${suite}")
  set_tests_properties(interop.${name} PROPERTIES
    LABELS interop
    TIMEOUT 600
    ENVIRONMENT "TENON_BIN=${PROJECT_BINARY_DIR}/bin/tenon")
endforeach()
