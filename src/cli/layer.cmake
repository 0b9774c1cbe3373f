add_layer(cli USES base cluster inventory logs model net operations rollout)
