add_layer(queues USES base inventory model)
