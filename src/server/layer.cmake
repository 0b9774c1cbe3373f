add_layer(server USES auth net operations)
