add_layer(kinds USES base model schema)
