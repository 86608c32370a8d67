# A project that embeds Tenon from GIT_URL, for fetch-content.test.mjs.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(Tenon GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
FetchContent_MakeAvailable(Tenon)

add_executable(agent ${tenon_SOURCE_DIR}/examples/embedding/main.cpp)
target_link_libraries(agent PRIVATE Tenon::tenon)

set_target_properties(agent PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS agent)
