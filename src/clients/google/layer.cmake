add_layer(clients/google USES base net LIBRARIES OpenSSL::Crypto)
