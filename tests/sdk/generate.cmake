# Has TENON write a fresh project of that KIND at PROJECT, out of reach of the user's own config.
cmake_path(GET PROJECT PARENT_PATH parent)
cmake_path(GET PROJECT FILENAME name)
file(REMOVE_RECURSE ${PROJECT})
file(MAKE_DIRECTORY ${parent})
foreach(folder IN ITEMS CONFIG DATA STATE CACHE)
  set(ENV{XDG_${folder}_HOME} ${parent}/home/${folder})
endforeach()
execute_process(COMMAND ${TENON} plugins new ${name} --kind ${KIND} WORKING_DIRECTORY ${parent} COMMAND_ERROR_IS_FATAL ANY)
