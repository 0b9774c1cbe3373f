# The program that is shipped: the same objects as `runlens`, linked with static libraries only.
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
    # As a file, so that the layer's shared libraries do not come with it.
    set(file "$<TARGET_FILE:${part}>")
  endif()
  if(part MATCHES "(^|/lib)(${rarely_run})(\\.a)?$")
    list(APPEND last "${file}")
  else()
    list(APPEND first "${file}")
  endif()
endforeach()

add_executable(runlens_static EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/src/app/main.cc")
add_dependencies(runlens_static ${layers})
target_compile_definitions(runlens_static PRIVATE RUNLENS_STATIC)
target_include_directories(runlens_static PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(runlens_static PRIVATE -Wl,--start-group ${first} ${last} -Wl,--end-group)
target_link_options(runlens_static PRIVATE -static-pie "-B${RUNLENS_STATIC_ROOT}/libc"
  -Wl,-z,relro,-z,now,-z,pack-relative-relocs,-z,keep-text-section-prefix $<TARGET_PROPERTY:runlens,LINK_OPTIONS>)
# The one with symbols stays, for profiles.
set_target_properties(runlens_static PROPERTIES OUTPUT_NAME runlens-with-symbols RUNTIME_OUTPUT_DIRECTORY static)
add_custom_command(TARGET runlens_static POST_BUILD BYPRODUCTS static/runlens
  COMMAND "${CMAKE_STRIP}" -o static/runlens $<TARGET_FILE:runlens_static>)
