add_layer(logs USES clients/google clients/kubernetes clients/loki model LIBRARIES ${RE2})
