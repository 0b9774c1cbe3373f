add_layer(background USES operations)
