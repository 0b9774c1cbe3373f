add_layer(sources/kubernetes USES clients/kubernetes sources/common sources/decode)
