# Parsing the standard library is a large part of each unit's compile time, so it is done once.
set(RUNLENS_STANDARD_HEADERS
  <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <condition_variable> <deque> <filesystem> <functional> <map>
  <memory> <mutex> <optional> <ranges> <set> <span> <stop_token> <string> <thread> <tuple> <unordered_map> <variant>
  <vector> <fmt/format.h> <tl/expected.hpp>)

# Makes a target whose precompiled headers others take with `target_precompile_headers(... REUSE_FROM target)`.
function(add_precompiled_headers target)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}.cc")
  file(CONFIGURE OUTPUT "${source}" CONTENT "")
  add_library(${target} OBJECT "${source}")
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_precompile_headers(${target} PRIVATE ${RUNLENS_STANDARD_HEADERS} ${ARGN})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Clang's holds absolute paths, so another checkout must not get it from ccache.
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
    target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  endif()
endfunction()
