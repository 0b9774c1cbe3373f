add_layer(clients/google USES net LIBRARIES OpenSSL::Crypto)
