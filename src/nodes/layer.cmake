add_layer(nodes USES queues)
