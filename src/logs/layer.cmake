add_layer(logs USES base clients/google clients/kubernetes clients/loki clients/nomad model LIBRARIES ${RE2})
