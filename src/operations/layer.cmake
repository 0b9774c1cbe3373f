add_layer(operations USES sources/common)
