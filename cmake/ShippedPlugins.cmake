# The plugins go wherever the library goes. They are loaded, not linked, so CMake can't know that by itself.

# Builds a plugin, or a program that one starts, with the library, and installs it where it lies in the build tree.
function(tenon_ship target)
  # Another project builds only what it links. Here the plugins are targets of their own, and the demo needs only one.
  if(NOT PROJECT_IS_TOP_LEVEL)
    add_dependencies(tenon_library ${target})
  endif()
  get_target_property(plugin_folder ${target} TENON_PLUGIN_DIRECTORY)
  if(plugin_folder)
    cmake_path(RELATIVE_PATH plugin_folder BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE destination)
    install(FILES ${plugin_folder}/plugin.json DESTINATION ${destination})
    get_target_property(folder ${target} LIBRARY_OUTPUT_DIRECTORY)
  else()
    get_target_property(folder ${target} RUNTIME_OUTPUT_DIRECTORY)
  endif()
  # As a target, and not with its folder, so that it can be stripped.
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE destination)
  install(TARGETS ${target} DESTINATION ${destination})
endfunction()

get_directory_property(plugin_sources DIRECTORY plugins SUBDIRECTORIES)
foreach(source IN LISTS plugin_sources)
  get_directory_property(targets DIRECTORY ${source} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    tenon_ship(${target})
  endforeach()
endforeach()
