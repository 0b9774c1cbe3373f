add_layer(telemetry USES base clients/kubernetes clients/prometheus metrics model net)
