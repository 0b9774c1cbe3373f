add_layer(clients/loki USES base net)
