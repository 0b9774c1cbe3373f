add_layer(clients/loki USES net)
