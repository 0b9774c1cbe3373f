add_layer(metrics USES model net LIBRARIES absl::flat_hash_map)
