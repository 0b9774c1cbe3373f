add_layer(forecast USES admission base inventory kinds model queues LIBRARIES absl::hash)
