# Compiles the files under `folder` into `target`, as `EmbeddedFolder runlens::<function>()`: see base/io/embedded.h.
# The list is made at build time. For a folder that the build writes, name what writes it after DEPENDS.
function(embed_folder target function folder)
  cmake_parse_arguments(PARSE_ARGV 3 embed "" "" "DEPENDS")
  set(source "${PROJECT_BINARY_DIR}/embedded/${function}.cc")
  set(inputs ${embed_DEPENDS})
  if(NOT inputs)
    file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${folder}/*")
    # Changes when a file is removed, which no time stamp shows.
    file(CONFIGURE OUTPUT "${source}.inputs" CONTENT "${inputs}" @ONLY)
    list(APPEND inputs "${source}.inputs")
  endif()
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbedded.cmake")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DFUNCTION=${function}" "-DSOURCE=${source}" -P "${script}"
    DEPENDS ${inputs} "${script}"
    COMMENT "Embedding ${function}"
    VERBATIM)
  target_sources(${target} PRIVATE "${source}")
endfunction()
