add_layer(sources/common USES model)
