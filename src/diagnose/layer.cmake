add_layer(diagnose USES base inventory kinds model nodes queues LIBRARIES ${RE2})
