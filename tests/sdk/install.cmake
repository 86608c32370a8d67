# Installs BUILD in one place and moves it to PREFIX, so that all who use it show it to be relocatable.
file(REMOVE_RECURSE ${PREFIX} ${PREFIX}-before-move)
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${PREFIX}-before-move COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${PREFIX}-before-move ${PREFIX})
