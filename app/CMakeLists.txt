# The gateway, its panel and the daemon know nothing of the command line.
tenon_sources(sources gateway panel daemon)
add_library(tenon_gateway STATIC ${sources})
target_include_directories(tenon_gateway PUBLIC .)
tenon_embed_files(tenon_gateway panel_page.inc app/panel/page/*)
target_link_libraries(tenon_gateway PUBLIC Tenon::tenon tenon_os fmt::fmt PRIVATE PkgConfig::sodium Threads::Threads)

# Nor does the chat, which is also the example of an agent on the library.
tenon_sources(sources chat)
add_library(tenon_chat STATIC ${sources})
target_include_directories(tenon_chat PUBLIC .)
target_link_libraries(tenon_chat PUBLIC Tenon::tenon PRIVATE Tenon::sdk fmt::fmt)

# All of the command but main(), so that its unit tests can link it.
tenon_sources(sources cli)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tenon_cli STATIC ${sources})
target_include_directories(tenon_cli PUBLIC .)
tenon_embed_files(tenon_cli plugin_templates.inc sdk/templates/*/*)
file(READ config.schema.json config_schema)
file(CONFIGURE OUTPUT generated/config_schema.inc CONTENT "R\"schema(@config_schema@)schema\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS config.schema.json)
target_link_libraries(tenon_cli PUBLIC tenon_gateway tenon_chat PRIVATE CLI11::CLI11 PkgConfig::edit Threads::Threads)

add_executable(tenon cli/main.cpp)
target_link_libraries(tenon PRIVATE tenon_cli)
# Otherwise CMake ends the build tree's search path with an empty entry, which means the working directory.
set_target_properties(tenon PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
