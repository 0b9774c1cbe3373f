add_layer(model USES base LIBRARIES OpenSSL::Crypto)
