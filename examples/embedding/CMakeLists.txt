cmake_minimum_required(VERSION 3.25)
project(Embedding LANGUAGES CXX)

find_package(Tenon REQUIRED)
add_executable(embedding main.cpp)
target_link_libraries(embedding PRIVATE Tenon::tenon)

enable_testing()
add_test(NAME greets COMMAND embedding greet [[{"name": "Tenon"}]])
set_tests_properties(greets PROPERTIES PASS_REGULAR_EXPRESSION "input_schema.*Hello, Tenon"
  ENVIRONMENT "XDG_CONFIG_HOME=${PROJECT_BINARY_DIR};XDG_DATA_HOME=${PROJECT_BINARY_DIR};TENON_CONFIG=/dev/null")
