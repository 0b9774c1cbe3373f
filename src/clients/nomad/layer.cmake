add_layer(clients/nomad USES base net)
