# Each *.test.mjs drives the built program as a user would, and is one CTest test.
file(GLOB suites CONFIGURE_DEPENDS *.test.mjs)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME interop.${name} COMMAND "${node}" --test "${suite}")
  set_tests_properties(interop.${name} PROPERTIES
    LABELS interop
    TIMEOUT 600
    ENVIRONMENT "TENON_BIN=${PROJECT_BINARY_DIR}/bin/tenon;TENON_SANITIZED=${TENON_SANITIZE}")
  # What listens for others is also tested under the sanitizers.
  if(name MATCHES "^(gateway|panel|daemon)")
    set_property(TEST interop.${name} APPEND PROPERTY LABELS serving)
  endif()
endforeach()
