add_layer(mcp USES base operations)
target_compile_definitions(mcp PRIVATE RUNLENS_VERSION="${PROJECT_VERSION}")
