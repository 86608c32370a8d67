add_executable(tenon-echo-server main.cpp protocol.cpp tools.cpp)
target_link_libraries(tenon-echo-server PRIVATE Tenon::sdk)
target_compile_definitions(tenon-echo-server PRIVATE ECHO_SERVER_VERSION="${PROJECT_VERSION}")

# Benchmarks should measure the client, and loading the C++ runtime would be most of this server's work.
if(NOT TENON_SANITIZE)
  target_link_options(tenon-echo-server PRIVATE -static-libstdc++ -static-libgcc)
endif()
