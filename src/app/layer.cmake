add_layer(app USES background cli mcp metrics server sources/files sources/kubernetes sources/nomad sources/openrl)
target_compile_definitions(app PRIVATE RUNLENS_VERSION="${PROJECT_VERSION}")
embed_folder(app CompletionScripts "${PROJECT_SOURCE_DIR}/data/completion")

add_executable(runlens app/main.cc)
target_link_libraries(runlens PRIVATE app)
# All of the program ends up resident, so its size counts towards peak memory.
target_link_options(runlens PRIVATE -Wl,--gc-sections $<$<BOOL:${MOLD}>:-Wl,--icf=safe>)
set_target_properties(runlens PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
