add_layer(base LIBRARIES absl::hash absl::strings simdjson::simdjson yaml-cpp ${ISAL} ${RE2} ${UTF8PROC})
target_link_libraries(base PUBLIC fmt::fmt Threads::Threads)
