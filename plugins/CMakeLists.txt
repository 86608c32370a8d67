add_subdirectory(stdio)
