add_layer(sources/decode USES base kinds model schema LIBRARIES simdjson::simdjson)
