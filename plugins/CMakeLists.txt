add_subdirectory(auth-oauth)
add_subdirectory(http)
add_subdirectory(sse)
add_subdirectory(stdio)
