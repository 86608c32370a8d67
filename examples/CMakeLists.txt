add_subdirectory(echo-server)
