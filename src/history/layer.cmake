find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
add_layer(history USES inventory logs LIBRARIES OpenSSL::Crypto PostgreSQL::PostgreSQL SQLite::SQLite3)
