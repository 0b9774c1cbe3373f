add_layer(admission USES base inventory model nodes queues)
