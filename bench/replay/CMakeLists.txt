add_executable(replay_starts EXCLUDE_FROM_ALL replay_starts.cc)
target_link_libraries(replay_starts PRIVATE forecast)
set_target_properties(replay_starts PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
