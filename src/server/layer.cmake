add_layer(server USES auth base inventory mcp net operations)
embed_dashboard(server)
