add_layer(rollout USES base diagnose inventory model)
