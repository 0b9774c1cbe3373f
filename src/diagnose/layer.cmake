add_layer(diagnose USES activity admission base inventory kinds model nodes queues LIBRARIES ${RE2})
