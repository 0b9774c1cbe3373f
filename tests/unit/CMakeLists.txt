# Unoptimized tests compile several times faster, and what they call is optimized all the same.
add_compile_options(-O0)

# One program for each folder here, named <folder>_test. It can use every layer.
get_property(layers GLOBAL PROPERTY RUNLENS_LAYERS)
string(REPLACE "/" "_" layer_targets "${layers}")
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
list(FILTER folders EXCLUDE REGEX "^support$|\\.")
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)

add_precompiled_headers(test_headers <gtest/gtest.h> <gmock/gmock.h>)
target_link_libraries(test_headers PRIVATE GTest::gtest)

add_library(test_support STATIC ${support_sources})
target_precompile_headers(test_support REUSE_FROM test_headers)
target_include_directories(test_support PUBLIC . "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(test_support PUBLIC GTest::gtest fmt::fmt)

add_custom_target(unit_tests)
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cc")
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support GTest::gtest_main rapidcheck)
  target_precompile_headers(${folder}_test REUSE_FROM test_headers)
  # Linked without their include paths, so that a new layer does not change how every test compiles.
  foreach(layer IN LISTS layer_targets)
    target_link_libraries(${folder}_test PRIVATE $<LINK_ONLY:${layer}>)
  endforeach()
  add_dependencies(unit_tests ${folder}_test)
  add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()
target_link_libraries(fuzz_test PRIVATE fuzz_targets)
