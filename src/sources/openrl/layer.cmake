add_layer(sources/openrl USES base clients/redis model sources/common)
