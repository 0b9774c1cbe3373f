add_layer(nodes USES base inventory kinds model LIBRARIES ${RE2})
