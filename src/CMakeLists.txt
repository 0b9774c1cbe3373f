add_precompiled_headers(standard_headers)

# Each folder's own layer.cmake says what it may use.
file(GLOB_RECURSE layer_files CONFIGURE_DEPENDS layer.cmake)
foreach(layer_file IN LISTS layer_files)
  include("${layer_file}")
endforeach()
