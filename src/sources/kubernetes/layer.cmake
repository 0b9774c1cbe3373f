add_layer(sources/kubernetes USES base clients/kubernetes model sources/common sources/decode)
