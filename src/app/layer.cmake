add_layer(app
  USES auth base cli clients/kubernetes clients/nomad history logs mcp metrics model net notify operations server
       sources/common sources/files sources/kubernetes sources/nomad sources/openrl telemetry
  LIBRARIES OpenSSL::Crypto)

add_executable(runlens app/main.cc)
target_link_libraries(runlens PRIVATE app commands)
# All of the program ends up resident, so its size counts towards peak memory.
target_link_options(runlens PRIVATE -Wl,--gc-sections)
set_target_properties(runlens PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
