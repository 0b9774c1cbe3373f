add_layer(nodes USES base inventory model LIBRARIES ${RE2})
