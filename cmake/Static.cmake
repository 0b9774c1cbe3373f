# The program as one file: the same objects as `runlens`, linked with static libraries only.
set(RUNLENS_STATIC_ROOT "" CACHE PATH "The folder that scripts/packaging/static-libraries prints")
if(NOT RUNLENS_STATIC_ROOT)
  return()
endif()

get_property(layers GLOBAL PROPERTY RUNLENS_LAYERS)
string(REPLACE "/" "_" layers "${layers}")
file(GLOB libraries "${RUNLENS_STATIC_ROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/*.a")

# The kernel maps code in large pieces, so what a listing of runs never calls goes last, where it stays on disk.
set(rarely_run "activity|admission|auth|background|clients_(google|loki|nomad|prometheus|redis)|fit|forecast|history"
  "logs|mcp|metrics|notify|rollout|server|sources_(files|manifests|nomad|openrl)|telemetry"
  "archive|hiredis|pg.*|pq|sqlite3|z")
list(JOIN rarely_run "|" rarely_run)
# libcrypto must stay before libisal, as both have a gf_mul.
foreach(part IN LISTS libraries layers)
  set(file "${part}")
  if(TARGET "${part}")
    # As files, so that the layer's shared libraries do not come with it.
    set(file "$<TARGET_OBJECTS:${part}>")
  endif()
  if(part MATCHES "(^|/lib)(${rarely_run})(\\.a)?$")
    list(APPEND last "${file}")
  else()
    list(APPEND first "${file}")
  endif()
endforeach()

# Builds FOLDER/runlens from `files`, as the target runlens_FOLDER.
function(add_static_program folder files)
  set(target runlens_${folder})
  add_executable(${target} EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/src/app/main.cc")
  add_dependencies(${target} ${layers})
  target_compile_definitions(${target} PRIVATE RUNLENS_STATIC)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${target} PRIVATE -Wl,--start-group "${files}" -Wl,--end-group)
  target_link_options(${target} PRIVATE -static-pie "-B${RUNLENS_STATIC_ROOT}/libc"
    -Wl,-z,relro,-z,now,-z,pack-relative-relocs,-z,keep-text-section-prefix $<TARGET_PROPERTY:runlens,LINK_OPTIONS>)
  # The one with symbols stays, for profiles.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME runlens-with-symbols RUNTIME_OUTPUT_DIRECTORY ${folder})
  add_custom_command(TARGET ${target} POST_BUILD BYPRODUCTS ${folder}/runlens
    COMMAND "${CMAKE_STRIP}" -o ${folder}/runlens $<TARGET_FILE:${target}>)
endfunction()

add_static_program(static "${first};${last}")
# Tuning runs the program.
if(NOT CMAKE_CROSSCOMPILING)
  include(cmake/Tuned.cmake)
endif()
