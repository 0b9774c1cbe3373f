add_layer(sources/nomad USES clients/nomad sources/common)
