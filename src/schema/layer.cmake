add_layer(schema USES base model)
