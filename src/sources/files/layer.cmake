add_layer(sources/files USES sources/common sources/decode)
