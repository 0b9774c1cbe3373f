add_layer(diagnose USES queues LIBRARIES ${RE2})
