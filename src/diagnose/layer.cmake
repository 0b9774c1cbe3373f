add_layer(diagnose USES nodes LIBRARIES ${RE2})
