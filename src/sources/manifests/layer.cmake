add_layer(sources/manifests USES base kinds model schema sources/decode)
