# For `cmake -C`: the checks that rebuild everything are about the build, not about speed.
set(CMAKE_BUILD_TYPE None CACHE STRING "")
set(CMAKE_UNITY_BUILD ON CACHE BOOL "")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0 CACHE STRING "")
