add_layer(cli USES auth base cluster inventory logs model net operations rollout sources/manifests)
