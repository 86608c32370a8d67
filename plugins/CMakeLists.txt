add_subdirectory(http)
add_subdirectory(stdio)
