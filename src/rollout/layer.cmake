add_layer(rollout USES diagnose)
