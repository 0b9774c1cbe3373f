add_layer(queues USES inventory)
