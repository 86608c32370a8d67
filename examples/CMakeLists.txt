add_subdirectory(echo-server)
add_subdirectory(plugins)
