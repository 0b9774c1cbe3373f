add_layer(metrics USES base model net LIBRARIES absl::flat_hash_map)
