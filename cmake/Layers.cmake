option(RUNLENS_UNITY "Compile each folder as one unit, which is several times faster" ON)

# Replaces the list `sources_variable` of files under `root` by one source for each folder, which includes its files.
# CMake's own unity sources hold absolute paths, so checkouts could not share them through ccache.
function(unite_by_folder sources_variable root)
  if(NOT RUNLENS_UNITY)
    return()
  endif()
  foreach(source IN LISTS ${sources_variable})
    file(RELATIVE_PATH path "${root}" "${source}")
    get_filename_component(folder "${path}" DIRECTORY)
    list(APPEND folders "${folder}")
    string(APPEND includes_of_${folder} "#include \"${path}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    set(unit "${CMAKE_CURRENT_BINARY_DIR}/units/${folder}.cc")
    file(CONFIGURE OUTPUT "${unit}" CONTENT "${includes_of_${folder}}" @ONLY)
    list(APPEND units "${unit}")
  endforeach()
  # g++ takes an included source for a header, where a file-local type in a class would be a fault.
  set_property(SOURCE ${units} APPEND PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  set(${sources_variable} ${units} PARENT_SCOPE)
endfunction()

# Each folder under src/ is a library. Its build fails if it includes a header of a layer that USES does not name.
function(add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  string(REPLACE "/" "_" target "${folder}")
  string(REPLACE "/" "_" uses "${layer_USES}")
  set(root "${PROJECT_SOURCE_DIR}/src")

  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${root}/${folder}/*.cc" "${root}/${folder}/*.h")
  list(FILTER files EXCLUDE REGEX "/main\\.cc$")
  set(check "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake")
  add_custom_command(
    OUTPUT "${target}.checked"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DLAYERS=${folder};${layer_USES}" -P "${check}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${target}.checked"
    DEPENDS ${files} "${check}"
    COMMENT "Checking the includes of ${folder}"
    VERBATIM)

  list(FILTER files INCLUDE REGEX "\\.cc$")
  unite_by_folder(files "${root}")
  add_library(${target} STATIC ${files})
  # As a source of the library, the check would make each layer wait until those below it are linked.
  add_custom_target(${target}_includes DEPENDS "${target}.checked")
  add_dependencies(${target} ${target}_includes)
  target_precompile_headers(${target} REUSE_FROM standard_headers)
  target_include_directories(${target} PUBLIC "${root}")
  target_link_libraries(${target} PUBLIC ${uses} PRIVATE ${layer_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY RUNLENS_LAYERS "${folder}")
endfunction()
