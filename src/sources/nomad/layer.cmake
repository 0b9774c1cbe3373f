add_layer(sources/nomad USES base clients/nomad model sources/common)
