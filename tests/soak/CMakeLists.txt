# The short form of `./dev soak`.
add_test(NAME soak.short COMMAND "${node}" ${CMAKE_CURRENT_SOURCE_DIR}/run.mjs --short)
set_tests_properties(soak.short PROPERTIES
  LABELS soak
  TIMEOUT 600
  ENVIRONMENT "TENON_BIN=${PROJECT_BINARY_DIR}/bin/tenon")

# What tests/interop/storage-faults.test.mjs preloads.
add_library(tenon_disk_faults MODULE disk_faults_linux.cpp)
set_target_properties(tenon_disk_faults PROPERTIES
  PREFIX "" OUTPUT_NAME disk-faults LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} CXX_VISIBILITY_PRESET default)
target_link_libraries(tenon_disk_faults PRIVATE ${CMAKE_DL_LIBS})
