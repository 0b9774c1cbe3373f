# The shared libarchive loads libxml2 and ICU, which would add 1.5 ms and 1.6 MB to every command.
# Its static tar and zip readers need only these.
find_library(ARCHIVE libarchive.a REQUIRED)
add_layer(sources/files USES base model sources/common sources/decode
  LIBRARIES absl::btree absl::flat_hash_map ${ARCHIVE} bz2 lzma nettle z zstd)
embed_folder(sources_files DemoFolder "${PROJECT_SOURCE_DIR}/data/demo")
