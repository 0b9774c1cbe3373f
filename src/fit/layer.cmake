add_layer(fit USES admission base diagnose forecast inventory kinds model nodes queues)
