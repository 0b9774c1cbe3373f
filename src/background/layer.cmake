add_layer(background USES activity base cluster diagnose history inventory logs metrics model operations queues telemetry)
