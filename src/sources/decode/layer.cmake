add_layer(sources/decode USES base model schema LIBRARIES simdjson::simdjson)
