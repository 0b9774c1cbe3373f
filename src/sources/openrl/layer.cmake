add_layer(sources/openrl USES clients/redis sources/common)
