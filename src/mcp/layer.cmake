add_layer(mcp USES operations LIBRARIES ${RE2})
target_compile_definitions(mcp PRIVATE RUNLENS_VERSION="${PROJECT_VERSION}")
