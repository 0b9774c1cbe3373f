# tests/unit/fuzz replays the targets on their corpus. With RUNLENS_FUZZ, libFuzzer drives them.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
unite_by_folder(sources "${PROJECT_SOURCE_DIR}/tests")
add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(fuzz_targets PUBLIC "${PROJECT_SOURCE_DIR}/tests" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(fuzz_targets PUBLIC fmt::fmt)

if(NOT RUNLENS_FUZZ)
  target_compile_options(fuzz_targets PRIVATE -O0)
  target_link_libraries(fuzz_targets PRIVATE $<LINK_ONLY:diagnose> $<LINK_ONLY:logs> $<LINK_ONLY:metrics>
                                             $<LINK_ONLY:sources_files> $<LINK_ONLY:sources_manifests>
                                             $<LINK_ONLY:notify> $<LINK_ONLY:telemetry>)
  return()
endif()

# Only the parsers of these layers: the whole of them would take in the HTTP stack and the inventory.
set(parsers
    activity/counters activity/counts activity/frames activity/log_activity activity/pause activity/tokens
    activity/vocabulary
    diagnose/logs/log_faults diagnose/logs/log_lines diagnose/logs/log_reading diagnose/logs/log_signatures
    logs/containers/container_reader logs/cursor logs/message logs/position logs/record logs/severity
    logs/archives/tie_position
    metrics/curated_table metrics/curation metrics/curator metrics/exposition metrics/sample_line
    metrics/saved_scrape metrics/series notify/slack_message
    clients/prometheus/matrix telemetry/device_table telemetry/gpu_metrics telemetry/gpu_window telemetry/saved_series)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cc")
unite_by_folder(parsers "${PROJECT_SOURCE_DIR}/src")
add_executable(runlens_fuzz ${parsers})
target_link_libraries(runlens_fuzz PRIVATE fuzz_targets $<LINK_ONLY:sources_files> $<LINK_ONLY:sources_manifests>
                                           absl::flat_hash_map)
target_link_options(runlens_fuzz PRIVATE -fsanitize=fuzzer -Wl,--gc-sections)
set_target_properties(runlens_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
