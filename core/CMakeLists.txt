# What hosts and plugins share: headers only.
add_library(tenon_api INTERFACE)
add_library(Tenon::api ALIAS tenon_api)
target_include_directories(tenon_api INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api>)
target_include_directories(tenon_api SYSTEM INTERFACE $<BUILD_INTERFACE:${RAPIDJSON_INCLUDE_DIR}>)
target_compile_features(tenon_api INTERFACE cxx_std_20)

# The library's insides. Only the library and its unit tests link this.
tenon_sources(sources catalog config doctor guard host mcp plugin support)
add_library(tenon_core OBJECT ${sources})
target_include_directories(tenon_core PUBLIC . include)
target_compile_definitions(tenon_core PRIVATE TENON_BUILDING_LIBRARY BOOST_DLL_USE_STD_FS
                                              TENON_VERSION="${PROJECT_VERSION}" TENON_PLATFORM="${TENON_PLATFORM}")
target_link_libraries(tenon_core PUBLIC tenon_api tenon_os fmt::fmt Threads::Threads
                                 PRIVATE Boost::headers yaml-cpp PkgConfig::sodium PkgConfig::utf8proc PkgConfig::toml
                                         ${STEMMER_LIBRARY} ${CMAKE_DL_LIBS})

# The embedding API.
add_library(tenon_library SHARED)
add_library(Tenon::tenon ALIAS tenon_library)
# SOVERSION does not follow the release. It goes up when a program has to be recompiled: see docs/compatibility.md.
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libtenon.map)
set_target_properties(tenon_library PROPERTIES OUTPUT_NAME tenon EXPORT_NAME tenon SOVERSION 1
                                               LINK_DEPENDS ${version_script})
target_link_options(tenon_library PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${version_script}>)
target_include_directories(tenon_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(tenon_library PUBLIC tenon_api PRIVATE $<BUILD_INTERFACE:tenon_core>)
