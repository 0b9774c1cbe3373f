add_layer(clients/redis USES net LIBRARIES ${HIREDIS})
