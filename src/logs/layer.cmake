add_layer(logs USES clients/kubernetes model LIBRARIES ${RE2})
