# Tenon's internal libraries. A library can include the headers of only those that it says it uses.

# Lets `target`, and what links it, include the headers under `folder` as "FOLDER/NAME.hpp", and no neighbour's.
function(tenon_offer_headers target folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  string(REGEX REPLACE "/$" "" folder ${folder})
  cmake_path(GET folder FILENAME name)
  set(root ${PROJECT_BINARY_DIR}/headers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${folder} ${root}/${name} SYMBOLIC RESULT failure)
  if(failure)
    # Windows lets few users make links. The build works there, without the check.
    cmake_path(GET folder PARENT_PATH root)
  endif()
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# tenon_add_library(<name> [FOLDERS <folder>...] [USES <target>...] [PRIVATE <target>...])
#
# Makes tenon_<name>, a part of libtenon, from the sources under FOLDERS, by default the folder <name>.
# USES are those whose headers it may include, and PRIVATE those of them that its own headers do without.
function(tenon_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES;PRIVATE")
  if(NOT arg_FOLDERS)
    set(arg_FOLDERS ${name})
  endif()
  tenon_sources(sources ${arg_FOLDERS})
  add_library(tenon_${name} OBJECT ${sources})
  foreach(folder IN LISTS arg_FOLDERS)
    tenon_offer_headers(tenon_${name} ${folder})
  endforeach()
  target_link_libraries(tenon_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  target_compile_definitions(tenon_${name} PRIVATE TENON_BUILDING_LIBRARY TENON_VERSION="${PROJECT_VERSION}")

  if(NOT TARGET tenon_internals)
    add_library(tenon_internals INTERFACE)
  endif()
  target_link_libraries(tenon_internals INTERFACE tenon_${name})
  target_sources(tenon_internals INTERFACE $<TARGET_OBJECTS:tenon_${name}>)
endfunction()
