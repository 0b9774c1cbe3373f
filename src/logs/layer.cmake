add_layer(logs USES base clients/google clients/kubernetes clients/loki clients/nomad kinds model LIBRARIES ${RE2})
