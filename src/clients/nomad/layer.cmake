add_layer(clients/nomad USES net)
