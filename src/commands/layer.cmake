add_layer(commands
  USES app background base cli clients/kubernetes cluster history inventory logs mcp metrics model notify operations
       server sources/files sources/kubernetes sources/openrl telemetry)
target_compile_definitions(commands PRIVATE RUNLENS_VERSION="${PROJECT_VERSION}")
embed_folder(commands CompletionScripts "${PROJECT_SOURCE_DIR}/data/completion")
