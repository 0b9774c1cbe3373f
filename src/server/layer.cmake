add_layer(server USES auth mcp net operations)
embed_dashboard(server)
