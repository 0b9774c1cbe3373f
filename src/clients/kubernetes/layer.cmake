add_layer(clients/kubernetes USES net)
