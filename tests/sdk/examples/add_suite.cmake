# Included by each example's project(), so that the examples themselves know nothing of this tree.
enable_testing()
add_test(NAME ${PROJECT_NAME} COMMAND ${NODE} --test ${CMAKE_CURRENT_LIST_DIR}/${PROJECT_NAME}.test.mjs)
