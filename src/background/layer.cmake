add_layer(background USES metrics operations)
