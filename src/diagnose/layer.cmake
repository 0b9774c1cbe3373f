add_layer(diagnose USES base inventory model nodes queues LIBRARIES ${RE2})
