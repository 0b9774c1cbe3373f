add_layer(logs USES clients/google clients/kubernetes clients/loki clients/nomad model LIBRARIES ${RE2})
