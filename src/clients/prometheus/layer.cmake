add_layer(clients/prometheus USES base clients/google net LIBRARIES simdjson::simdjson)
