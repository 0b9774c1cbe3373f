add_layer(server USES auth mcp net operations)
