add_layer(activity USES base model LIBRARIES ${RE2})
