add_layer(operations USES auth sources/common)
