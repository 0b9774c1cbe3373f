cmake_minimum_required(VERSION 3.25)
project(runlens VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -Werror)
# g++ 12 reports overlaps and unset values inside std::string and std::optional that are not there.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# Clang reports deprecations inside libstdc++ 12 itself.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
  $<$<CXX_COMPILER_ID:Clang>:-Wno-missing-designated-field-initializers>)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts in different folders share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(-Wl,--as-needed)

if(CMAKE_CROSSCOMPILING)
  include_directories(SYSTEM "${RUNLENS_STATIC_ROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}")
  # False alarms of g++ 12 differ by architecture, and the native build checks the same code.
  add_compile_options(-Wno-error)
endif()

find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_path(RAPIDJSON rapidjson/encodedstream.h REQUIRED)
find_library(HIREDIS hiredis REQUIRED)
find_library(ISAL isal REQUIRED)
find_library(RE2 re2 REQUIRED)
find_library(UTF8PROC utf8proc REQUIRED)

include(cmake/Dashboard.cmake)
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)
include(cmake/Precompiled.cmake)
add_subdirectory(src)
include(cmake/Static.cmake)

# The unit_tests target exists only where its libraries do, so that building runlens does not need them.
find_package(GTest QUIET)
find_package(rapidcheck QUIET)
if(GTest_FOUND AND rapidcheck_FOUND)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
add_subdirectory(tests/fuzz)
add_subdirectory(bench/replay)
