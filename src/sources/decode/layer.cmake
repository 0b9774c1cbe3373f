add_layer(sources/decode USES model LIBRARIES simdjson::simdjson)
