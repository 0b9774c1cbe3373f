add_layer(clients/redis USES base net LIBRARIES ${HIREDIS})
