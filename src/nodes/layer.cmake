add_layer(nodes USES queues LIBRARIES ${RE2})
