# Each folder is a project of its own, which the tests build against the installed SDK.
# These targets are never built: they put the sources in the compilation database, for editors and clang-tidy.
foreach(name host-info token-command unix-socket websocket)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.cpp)
  add_library(example-${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(example-${name} PRIVATE Tenon::sdk)
  set_target_properties(example-${name} PROPERTIES UNITY_BUILD OFF)
endforeach()
