add_layer(rollout USES base diagnose inventory kinds model)
