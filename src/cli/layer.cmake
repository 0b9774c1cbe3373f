add_layer(cli USES net operations)
