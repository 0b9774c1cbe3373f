# The program that is shipped. The folders that a listing of runs spends its time in are compiled twice more: once to
# count what they do on sample clusters, and then with those counts and link-time optimization.
set(hot_folders base base/io base/json base/text cli cli/runs diagnose inventory inventory/nodes kinds model
  operations/runs schema sources/decode)
set(counts "${PROJECT_BINARY_DIR}/counts")

foreach(folder IN LISTS hot_folders)
  set(unit "${PROJECT_BINARY_DIR}/src/units/${folder}.cc")
  list(APPEND hot_units "${unit}")
  # g++ names a unit's counts after its object file, unless it is given one name for both builds.
  string(REPLACE "/" "_" name "${folder}")
  set_property(SOURCE "${unit}" PROPERTY COMPILE_OPTIONS -dumpbase "counts/${name}")
endforeach()
list(JOIN hot_folders "|" is_hot)
set(other_files "$<FILTER:${first};${last},EXCLUDE,/units/(${is_hot})\\.cc\\.o$>")

# Builds the static program FOLDER/runlens, with the options that follow for the hot folders and the link.
function(add_program_with_options folder)
  set(objects ${folder}_objects)
  add_library(${objects} OBJECT EXCLUDE_FROM_ALL ${hot_units})
  foreach(layer IN LISTS layers)
    target_include_directories(${objects} PRIVATE $<TARGET_PROPERTY:${layer},INCLUDE_DIRECTORIES>)
    target_compile_definitions(${objects} PRIVATE $<TARGET_PROPERTY:${layer},COMPILE_DEFINITIONS>)
  endforeach()
  # The plain build checks the same code for warnings.
  target_compile_options(${objects} PRIVATE -Wno-error -Werror=missing-profile -Wno-subobject-linkage ${ARGN})
  # ccache would not see the counts.
  set_target_properties(${objects} PROPERTIES CXX_COMPILER_LAUNCHER "")
  add_static_program(${folder} "${other_files}")
  target_sources(runlens_${folder} PRIVATE $<TARGET_OBJECTS:${objects}>)
  target_link_options(runlens_${folder} PRIVATE -w ${ARGN})
endfunction()

add_program_with_options(counting -fprofile-generate -fprofile-update=atomic)
# What the samples never run, such as most operators' kinds, is optimized as usual.
add_program_with_options(tuned -fprofile-use -fprofile-partial-training -flto=auto)

set(train "${PROJECT_SOURCE_DIR}/scripts/packaging/train")
add_custom_command(OUTPUT "${counts}/complete"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${counts}"
  COMMAND "${train}" $<TARGET_FILE:runlens_counting>
  COMMAND "${CMAKE_COMMAND}" -E touch "${counts}/complete"
  DEPENDS runlens_counting "${train}"
  COMMENT "Counting what the program does on sample clusters"
  VERBATIM)
add_custom_target(counts DEPENDS "${counts}/complete")
add_dependencies(tuned_objects counts)
# That file is empty. Including it makes new counts compile the objects again.
target_compile_options(tuned_objects PRIVATE "SHELL:-include counts/complete")
